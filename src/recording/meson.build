sources += files(
  'layout.c',
  'plan.c',
  'recording.c',
  'session.c',
  'writer.c',
)
