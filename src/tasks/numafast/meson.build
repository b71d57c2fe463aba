sources += files(
  'binding.c',
  'first_touch.c',
  'flows.c',
  'nodes.c',
  'numafast.c',
  'owners.c',
  'remedies.c',
)
