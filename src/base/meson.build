sources += files(
  'demangle.c',
  'error.c',
  'int_map.c',
  'resource.c',
  'text.c',
)
