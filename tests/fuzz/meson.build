# Every NAME.c is a libFuzzer target: see fuzz.h.
fuzz_targets = [
  'accesses',
  'config',
  'bmc',
  'demangle',
  'dwarf',
  'elf',
  'event',
  'formula',
  'instruction',
  'jit_map',
  'journal',
  'kernel_symbols',
  'kernel_text',
  'numbers',
  'package',
  'perf_data',
  'perf_stat',
  'preload',
  'recording',
  'timer_messages',
  'unwind',
  'vendor_table',
  'wire',
]

if get_option('fuzz')
  harness = static_library('fuzz', 'fuzz.c', dependencies: core_dependency)
  programs = []
  foreach name : fuzz_targets
    programs += executable('fuzz_' + name, name + '.c',
      dependencies: core_dependency,
      link_whole: harness,
      link_args: ['-fsanitize=fuzzer', '-Wl,--wrap=file_view_open,--wrap=file_view_resolve,--wrap=disassemble'],
    )
  endforeach
  alias_target('fuzzers', programs)
else
  # Never built: it gives clang-tidy their flags.
  foreach name : fuzz_targets
    static_library('fuzz_' + name, name + '.c', dependencies: core_dependency, build_by_default: false)
  endforeach
endif
