sources += files(
  'demangle.c',
  'document.c',
  'draft.c',
  'error.c',
  'files.c',
  'formula.c',
  'int_map.c',
  'parse.c',
  'resource.c',
  'source_tree.c',
  'text.c',
  'zip.c',
)
