sources += files(
  'dimms.c',
  'event.c',
  'machine.c',
  'obstacle.c',
  'settings.c',
  'topology.c',
)
