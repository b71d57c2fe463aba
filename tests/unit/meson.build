# Every test_NAME.c is a GLib test program.
unit_tests = [
  'address_space',
  'cache_model',
  'courtesy',
  'delays',
  'dimms',
  'dwarf_section',
  'event',
  'format',
  'formula',
  'int_map',
  'kernel_text',
  'machine',
  'parse',
  'perf_stat',
  'record_order',
  'recording',
  'source_tree',
  'system_advice',
  'text',
  'translated_reports',
  'unwind',
]

foreach name : unit_tests
  program = executable('test_' + name, 'test_' + name + '.c', dependencies: core_dependency)
  test(name, program, protocol: 'tap', suite: 'unit', timeout: 300)
endforeach
