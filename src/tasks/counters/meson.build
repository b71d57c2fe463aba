sources += files(
  'choice.c',
  'counters.c',
  'files.c',
  'options.c',
  'system_info.c',
  'tables.c',
  'view.c',
)
