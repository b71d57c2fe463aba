executable('symbolize', 'symbolize.c', dependencies: core_dependency)
executable('lookup', 'lookup.c', dependencies: core_dependency)
