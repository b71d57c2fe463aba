sources += files(
  'peek.c',
  'ration.c',
  'scheduler.c',
  'syscalls.c',
  'tracefs.c',
  'tracing.c',
  'track.c',
)

sources += custom_target('syscall_names',
  output: 'syscall_names.h',
  command: [python, files('syscall_names.py'), cc.cmd_array()],
  capture: true,
)
