executable('decode_accesses', 'decode_accesses.c', dependencies: core_dependency)
