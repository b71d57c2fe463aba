resources += files(
  'advice/hotspot.yaml',
  'advice/system.yaml',
)

subdir('cpus')
