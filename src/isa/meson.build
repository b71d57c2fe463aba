# The translator compiles these into its own library too.
isa_sources = files(
  'aarch64.c',
  'aarch64_memory.c',
  'aarch64_neon.c',
  'aarch64_sve.c',
  'decoder.c',
  'instruction.c',
)
# Not every distribution has Zydis. Without it, only what decodes x86-64 is missing.
has_zydis = host_machine.cpu_family() == 'x86_64' and cc.has_header_symbol('Zydis/Zydis.h', 'ZydisDecoderDecodeFull')
if has_zydis
  isa_sources += files('x86_64.c')
endif
configure_file(output: 'zydis.h', configuration: { 'HAVE_ZYDIS': has_zydis ? 1 : 0 })
sources += isa_sources
libraries += cc.find_library('dl')
