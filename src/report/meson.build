sources += files(
  'advice.c',
  'csv.c',
  'disassembly.c',
  'format.c',
  'html.c',
  'json.c',
  'pack.c',
  'report.c',
  'text.c',
  'text_table.c',
)
