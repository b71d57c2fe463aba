sources += files(
  'counting.c',
  'trust.c',
)
