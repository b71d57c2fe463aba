sources += files(
  'machine.c',
  'processes.c',
  'resources.c',
  'settings.c',
  'survey.c',
  'system.c',
)
