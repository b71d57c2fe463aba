sources += files(
  'clock.c',
  'ring_reader.c',
  'roster.c',
  'source.c',
  'totals.c',
)
