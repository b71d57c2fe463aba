program_sources += files(
  'bridge.c',
  'job.c',
  'launcher.c',
  'nodes/bundle.c',
  'nodes/command.c',
  'nodes/fleet.c',
  'nodes/nodes.c',
  'nodes/relay.c',
  'nodes/wire.c',
  'placement.c',
  'rank.c',
  'whole.c',
)
resources += files('nodes/start.sh')
