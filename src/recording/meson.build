sources += files(
  'folder.c',
  'layout.c',
  'package.c',
  'plan.c',
  'recording.c',
  'redact.c',
  'session.c',
  'tar.c',
  'writer.c',
)
