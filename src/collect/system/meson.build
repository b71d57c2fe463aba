sources += files(
  'census.c',
  'cpu_times.c',
  'cpus.c',
  'devices.c',
  'file_source.c',
  'kernel_file.c',
  'kernel_text.c',
  'limits.c',
  'member.c',
  'member_threads.c',
  'memory.c',
  'processes.c',
)
