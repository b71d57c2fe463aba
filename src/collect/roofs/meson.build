sources += files('measure.c', 'source.c', 'team.c')

# Each set of instructions: its name in reports, and the flags that choose it.
kernel_sets = { 'scalar': ['scalar', '-DSCALAR'] }
if host_machine.cpu_family() == 'x86_64'
  kernel_sets += {
    'sse2': ['SSE2', '-march=x86-64'],
    'avx': ['AVX', '-march=x86-64', '-mavx'],
    'avx2': ['AVX2', '-march=x86-64', '-mavx2', '-mfma'],
    'avx512': ['AVX-512', '-march=x86-64', '-mavx512f', '-mfma'],
  }
else
  kernel_sets += { 'neon': ['NEON', '-march=armv8-a'], 'sve': ['SVE', '-march=armv8.2-a+sve'] }
endif

# However Sonde is built, these run at full speed and do just the operations that they are written with.
foreach name, words : kernel_sets
  flags = ['-DKERNELS=kernels_' + name, '-DKERNELS_NAME="@0@"'.format(words[0])]
  foreach word : words
    flags += word.startswith('-') ? word : []
  endforeach
  libraries += declare_dependency(link_with: static_library('kernels-' + name, 'kernels.c',
    include_directories: include_directories('../..'),
    c_args: flags + ['-O2', '-fno-sanitize=all', '-fno-fast-math', '-ffp-contract=fast', '-fno-tree-vectorize',
      '-falign-loops=64'],
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'],
  ))
endforeach
