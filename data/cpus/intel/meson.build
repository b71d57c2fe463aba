resources += files(
  'alderlake.yaml',
  'golden-cove.yaml',
  'graniterapids.yaml',
  'icelakex.yaml',
  'intel-core.yaml',
  'intel-slots.yaml',
  'models.yaml',
  'sapphirerapids.yaml',
  'sky-ice.yaml',
  'skylakex.yaml',
)
