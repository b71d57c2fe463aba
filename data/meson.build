resources += files(
  'advice/hotspot.yaml',
  'advice/locks.yaml',
  'advice/system.yaml',
<<<<<<< Updated upstream
  'advice/sched.yaml',
=======
  'advice/turbostat.yaml',
>>>>>>> Stashed changes
)

subdir('cpus')
