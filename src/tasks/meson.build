sources += files(
  'args.c',
  'context.c',
  'hotspot.c',
  'profile/assembly.c',
  'profile/call_tree.c',
  'profile/filter.c',
  'profile/functions.c',
  'profile/lines.c',
  'profile/machine_code.c',
  'profile/paths.c',
  'profile/profile.c',
  'profile/sampling.c',
  'profile/series.c',
  'profile/source_text.c',
  'profile/tables.c',
  'profile/tally.c',
  'profile/trust.c',
  'profile/unsampled.c',
  'target.c',
  'task.c',
)

subdir('counters')
subdir('counting')
subdir('locks')
subdir('system')
<<<<<<< Updated upstream
subdir('sched')
=======
subdir('turbostat')
>>>>>>> Stashed changes
