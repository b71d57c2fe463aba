sources += files('stream.c')
