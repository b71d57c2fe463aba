resources += files(
  'generic.yaml',
  'hsmp.yaml',
  'os.yaml',
  'turbostat.yaml',
)

subdir('amd')
subdir('arm')
subdir('intel')
subdir('memory')
