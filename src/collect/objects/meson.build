sources += files('blocks.c', 'heap.c', 'objects.c')
