backend_sources = files('assemble.c', 'branches.c', 'decode.c', 'glue.S', 'glue.c', 'steps.c')
# Sonde writes over this path: see point_to_decoder() in src/collect/injection/injection.c.
backend_dependencies = [
  cc.find_library('Zydis'),
  declare_dependency(link_args: '-Wl,-rpath,/dev/null/room-for-the-folder-of-a-decoder-'),
]
