resources += files(
  'advice/hotspot.yaml',
  'advice/system.yaml',
  'advice/sched.yaml',
)

subdir('cpus')
