sources += files(
  'bmc_options.c',
  'facts.c',
  'meters.c',
  'state.c',
  'tables.c',
  'turbostat.c',
)
