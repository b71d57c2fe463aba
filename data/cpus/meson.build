resources += files(
)

subdir('amd')
subdir('arm')
subdir('intel')
subdir('memory')
