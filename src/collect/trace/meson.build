sources += files(
  'ration.c',
  'tracefs.c',
  'tracing.c',
)
