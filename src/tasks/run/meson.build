sources += files(
  'loops.c',
  'members.c',
  'ranking.c',
  'run.c',
  'wall_time.c',
)
