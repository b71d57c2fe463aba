# A machine's folder names its back end. Without one, there is no library, and programs run natively.
backend_sources = []
if has_zydis
  subdir('x86_64')
elif host_machine.cpu_family() == 'aarch64'
  subdir('aarch64')
endif

translator_sources = backend_sources + isa_sources + preload_sources + files(
  '../common/open.c',
  '../common/send.c',
  'analyse.c',
  'cache.c',
  'children.c',
  'dispatch.c',
  'draft.c',
  'explore.c',
  'image.c',
  'labels.c',
  'mappings.c',
  'memory.c',
  'signals.c',
  'start.c',
  'syscalls.c',
  'trace.c',
  'translate.c',
)
