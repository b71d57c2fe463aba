sources += files(
  'accesses.c',
  'events.c',
  'import.c',
  'kernel_map.c',
  'leftovers.c',
  'perf_file.c',
  'perf_header.c',
  'record_stream.c',
  'rounds.c',
  'spe_trace.c',
)
