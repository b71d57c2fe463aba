subdir('base')
subdir('machine')
subdir('symbols')
subdir('recording')
subdir('metrics')
subdir('collect')
subdir('report')
subdir('tasks')
subdir('server')
subdir('cli')

sources += custom_target('resources',
  input: resources,
  output: 'resources.c',
  command: [python, files('../scripts/embed.py'), '@OUTPUT@', '@INPUT@'],
)

headers = include_directories('.', '..')
core = static_library('core', sources, include_directories: headers, dependencies: libraries)
core_dependency = declare_dependency(link_with: core, include_directories: headers, dependencies: libraries)
