# Sonde starts the workload as the library starts the workload's children.
preload_sources = files('preload_environment.c', 'preload_judge.c')
sources += preload_sources

library_sources = preload_sources + files(
  'common/children.c',
  'common/guards.c',
  'common/next.c',
  'common/open.c',
  'common/send.c',
  'common/stack.c',
  'common/start.c',
  'common/threads.c',
)

preloaded = {
  'heap': {
    'sources': files('heap/blocks.c', 'heap/wrappers.c'),
  },
  'locks': {
    'sources': files(
      'locks/holds.c',
      'locks/hooks.c',
      'locks/index.c',
      'locks/sample.c',
      'locks/waits.c',
      'locks/woken.c',
      'locks/wrappers.c',
    ),
    'exports': 'locks/exports.map',
  },
  'mpi': {
    'sources': files(
      'mpi/abi.c',
      'mpi/collectives.c',
      'mpi/communicators.c',
      'mpi/job.c',
      'mpi/job_carry.c',
      'mpi/job_clocks.c',
      'mpi/job_roll.c',
      'mpi/lanes.c',
      'mpi/lifetime.c',
      'mpi/lookup.c',
      'mpi/messages.c',
      'mpi/process.c',
      'mpi/requests.c',
      'mpi/wrappers.c',
      'openmp/gomp.c',
      'openmp/ompt.c',
      'openmp/teams.c',
    ),
    # A vector load of fields that were just stored one by one stalls the CPU.
    'c_args': ['-fno-tree-vectorize'],
  },
  'timer': {
    'sources': files(
      'timer/hooks.c',
      'timer/sample.c',
      'timer/signal.c',
      'timer/signal_stack.c',
      'timer/sleeps.c',
    ),
  },
}

subdir('regions')

# They run in the user's process: with no sanitizer, and no calls that the compiler invents. Optimisation turns
# the wrappers' calls into jumps, which keeps them out of stacks. For the PLT, see OWN_CALL in common/library.h.
foreach name, parts : preloaded
  exports = meson.current_source_dir() / parts.get('exports', 'common/exports.map')
  resources += shared_module('sonde-' + name,
    library_sources,
    parts['sources'],
    include_directories: include_directories('..'),
    dependencies: [dependency('threads'), cc.find_library('dl'), cc.find_library('rt')],
    c_args: ['-fno-sanitize=all', '-fno-builtin', '-fplt', '-U_FORTIFY_SOURCE', '-ftls-model=initial-exec']
      + parts.get('c_args', []),
    # Every process maps them, so they have as few segments as can be.
    link_args: ['-Wl,-z,initfirst,-z,now,-z,defs,-z,noseparate-code,--strip-debug', '-Wl,--version-script=' + exports],
    link_depends: exports,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_asneeded=false', 'optimization=2'],
  )
endforeach

subdir('translator')
if backend_sources.length() > 0
  # It exports nothing, and calls the C library only as it starts.
  exports = meson.current_source_dir() / 'translator/exports.map'
  resources += shared_module('sonde-translator',
    translator_sources,
    include_directories: include_directories('..', '../src'),
    dependencies: [cc.find_library('dl'), backend_dependencies],
    c_args: ['-fno-sanitize=all', '-fno-builtin', '-U_FORTIFY_SOURCE', '-fno-stack-protector', '-ftls-model=initial-exec'],
    link_args: ['-Wl,-z,initfirst,-z,now,-z,defs,--strip-debug', '-Wl,--version-script=' + exports],
    link_depends: exports,
    gnu_symbol_visibility: 'hidden',
    override_options: ['b_sanitize=none', 'b_coverage=false', 'optimization=2'],
  )
endif
