sources += files(
  'binary.c',
  'confined_path.c',
  'credentials.c',
  'debug_file.c',
  'debug_info.c',
  'elf_file.c',
  'file_view.c',
  'frame_bounds.c',
  'go_table.c',
  'jit_map.c',
  'kernel_symbols.c',
  'mapping.c',
  'plt.c',
  'range_index.c',
  'symbol_table.c',
)
subdir('dwarf')
