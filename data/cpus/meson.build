resources += files(
  'generic.yaml',
  'hsmp.yaml',
  'os.yaml',
)

subdir('amd')
subdir('arm')
subdir('intel')
subdir('memory')
