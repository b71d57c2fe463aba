program_sources = files(
  'doctor.c',
  'help.c',
  'main.c',
  'output.c',
  'plan_report.c',
  'record.c',
  'report.c',
  'terminal.c',
)
