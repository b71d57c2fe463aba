sources += files(
  'folder.c',
  'index.c',
  'layout.c',
  'package.c',
  'plan.c',
  'readings.c',
  'recording.c',
  'redact.c',
  'session.c',
  'tar.c',
  'totals.c',
  'writer.c',
)
