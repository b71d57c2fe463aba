program_sources = files(
  'doctor.c',
  'help.c',
  'input.c',
  'main.c',
  'output.c',
  'plan_report.c',
  'record.c',
  'report.c',
  'scratch.c',
  'terminal.c',
)
