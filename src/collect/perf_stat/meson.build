sources += files(
  'import.c',
  'row.c',
  'sheet.c',
)
