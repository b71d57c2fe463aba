sources += files(
  'event.c',
  'machine.c',
  'obstacle.c',
  'topology.c',
)
