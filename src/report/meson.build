sources += files(
  'html.c',
  'pack.c',
  'report.c',
)
