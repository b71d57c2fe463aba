sources += files(
  'delays.c',
  'flames.c',
  'places.c',
  'sched.c',
  'schedule.c',
  'syscalls.c',
  'timelines.c',
  'times.c',
  'waits.c',
)
