resources += files(
  'advice/hotspot.yaml',
)

subdir('cpus')
