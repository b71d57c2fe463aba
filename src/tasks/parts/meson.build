sources += files(
  'context.c',
  'odd.c',
  'params.c',
  'summary.c',
)
