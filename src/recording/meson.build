sources += files(
  'folder.c',
  'layout.c',
  'plan.c',
  'recording.c',
  'session.c',
  'writer.c',
)
