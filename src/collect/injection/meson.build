sources += files(
  'injection.c',
  'listener.c',
  'message_records.c',
  'program_stack.c',
)
