sources += files(
  'hpc_perf.c',
)
