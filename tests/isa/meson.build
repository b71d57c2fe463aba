executable('describe', 'describe.c', isa_sources, include_directories: headers, dependencies: cc.find_library('dl'))
