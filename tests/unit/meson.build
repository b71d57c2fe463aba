# Every test_NAME.c is a GLib test program.
unit_tests = [
  'dwarf_section',
  'int_map',
  'text',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: core_dependency)
  test(name, program, protocol: 'tap', suite: 'unit', timeout: 300)
endforeach
