sources += files(
  'deeper.c',
  'loops.c',
  'members.c',
  'ranking.c',
  'run.c',
  'wall_time.c',
)
