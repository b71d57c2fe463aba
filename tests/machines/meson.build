executable('places', 'places.c', dependencies: core_dependency)
