subdir('unit')
subdir('symbols')
subdir('web')
