executable('write_sample', 'write_sample.c', dependencies: core_dependency)
