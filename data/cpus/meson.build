resources += files(
  'hsmp.yaml',
)

subdir('amd')
subdir('arm')
subdir('intel')
subdir('memory')
