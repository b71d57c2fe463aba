sources += files(
  'data_source.c',
  'hardware.c',
  'ibs.c',
  'lender.c',
  'occupants.c',
  'page_nodes.c',
  'spe.c',
  'spe_ring.c',
  'stream.c',
)
