sources += files(
  'context.c',
  'odd.c',
  'summary.c',
)
