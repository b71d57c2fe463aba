sources += files(
  'caches.c',
  'dimms.c',
  'event.c',
  'frequency_policies.c',
  'machine.c',
  'numa.c',
  'obstacle.c',
  'sensor_chips.c',
  'sensors.c',
  'settings.c',
  'topology.c',
)
