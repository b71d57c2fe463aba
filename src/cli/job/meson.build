program_sources += files(
  'job.c',
  'launcher.c',
  'nodes/bundle.c',
  'nodes/command.c',
  'nodes/fleet.c',
  'nodes/nodes.c',
  'nodes/relay.c',
  'rank.c',
  'whole.c',
)
resources += files('nodes/start.sh')
