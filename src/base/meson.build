sources += files(
  'error.c',
  'int_map.c',
  'resource.c',
  'text.c',
)
