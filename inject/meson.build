# Sonde starts the workload as the library starts the workload's children.
preload_sources = files('preload_environment.c', 'preload_judge.c')
sources += preload_sources

# It runs in the user's process: with no sanitizer, and no calls that the compiler invents. Optimisation turns
# the wrappers' calls into jumps, which keeps them out of stacks.
resources += shared_module('sonde-timer',
  preload_sources,
  files(
    'timer/children.c',
    'timer/guards.c',
    'timer/next.c',
    'timer/sample.c',
    'timer/send.c',
    'timer/signal.c',
    'timer/signal_stack.c',
    'timer/sleeps.c',
    'timer/start.c',
    'timer/threads.c',
  ),
  include_directories: include_directories('..'),
  dependencies: [dependency('threads'), cc.find_library('dl'), cc.find_library('rt')],
  c_args: ['-fno-sanitize=all', '-fno-builtin', '-U_FORTIFY_SOURCE', '-ftls-model=initial-exec'],
  link_args: ['-Wl,-z,initfirst,-z,now,--strip-debug'],
  gnu_symbol_visibility: 'hidden',
  override_options: ['b_sanitize=none', 'b_coverage=false', 'b_asneeded=false', 'optimization=2'],
)
