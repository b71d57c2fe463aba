sources += files(
  'catalogue.c',
  'circuit.c',
  'counter_plan.c',
  'event_spec.c',
  'gauge.c',
  'grouping.c',
  'models.c',
  'packing.c',
  'placement.c',
  'raw_config.c',
  'tapes.c',
  'terms.c',
  'user_config.c',
)

subdir('vendor')
