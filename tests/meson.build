subdir('unit')
subdir('symbols')
