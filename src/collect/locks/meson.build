sources += files(
  'attempts.c',
  'futex_tracer.c',
  'ledger.c',
  'library_source.c',
  'table_reader.c',
)
