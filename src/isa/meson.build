# The translator compiles these into its own library too.
isa_sources = files('decoder.c', 'instruction.c')
if host_machine.cpu_family() == 'x86_64'
  cc.has_header('Zydis/Zydis.h', required: true)
  isa_sources += files('x86_64.c')
endif
sources += isa_sources
libraries += cc.find_library('dl')
