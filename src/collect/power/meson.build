sources += files(
  'hsmp.c',
  'survey.c',
)
