sources += files('provoke.c', 'works.c')
