sources += files(
  'dimms.c',
  'event.c',
  'machine.c',
  'obstacle.c',
  'sensors.c',
  'settings.c',
  'topology.c',
)
