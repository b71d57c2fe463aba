executable('symbolize', 'symbolize.c', dependencies: core_dependency)
