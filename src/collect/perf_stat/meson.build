sources += files(
  'import.c',
  'process.c',
  'row.c',
  'sheet.c',
  'source.c',
)
