sources += files(
  'locate.c',
  'tables.c',
  'thread_time.c',
  'top_down.c',
  'tree.c',
  'verdict.c',
)
