sources += files(
  'bursts.c',
  'counts.c',
  'image.c',
  'images.c',
  'samples.c',
  'translation.c',
)
