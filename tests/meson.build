subdir('unit')
subdir('symbols')
subdir('web')
subdir('fuzz')
