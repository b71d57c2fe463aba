sources += files('provoke.c')
