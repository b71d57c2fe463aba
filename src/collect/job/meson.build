sources += files(
  'bridge.c',
  'clock.c',
  'placement.c',
  'wire.c',
)
