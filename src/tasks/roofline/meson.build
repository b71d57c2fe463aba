sources += files('roofline.c')
