sources += files('cache_model.c', 'hierarchy.c', 'huge_pages.c', 'operand.c')
