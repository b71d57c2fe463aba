sources += files(
  'injection.c',
  'message_records.c',
)
