sources += files(
  'accounts.c',
  'group.c',
  'source.c',
  'trial.c',
)
