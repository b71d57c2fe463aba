executable('dump_hpc', 'dump_hpc.c', dependencies: core_dependency)
