sources += files(
  'callers.c',
  'locks.c',
  'tables.c',
  'waits.c',
)
