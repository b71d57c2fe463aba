sources += files('listing.c', 'loop.c', 'sample_decoder.c')
