program_sources = files(
  'bmc_login.c',
  'commands.c',
  'completion.c',
  'diff.c',
  'doctor.c',
  'export.c',
  'help.c',
  'input.c',
  'inherited.c',
  'main.c',
  'manual.c',
  'obfuscate.c',
  'output.c',
  'plan_report.c',
  'progress.c',
  'record.c',
  'report.c',
  'scratch.c',
  'serve.c',
  'share.c',
  'task_files.c',
  'snapshot.c',
  'terminal.c',
  'verify.c',
  'verify_run.c',
)

resources += files('completion.bash', 'completion.zsh', 'manual.man')

subdir('job')
