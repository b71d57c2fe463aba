resources += files(
  'memory-arm.yaml',
  'memory-generic.yaml',
  'memory-golden-cove.yaml',
  'memory-graniterapids.yaml',
  'memory-icelakex.yaml',
  'memory-intel.yaml',
  'memory-kunpeng.yaml',
  'memory-kunpeng920.yaml',
  'memory-kunpeng920b.yaml',
  'memory-neoverse.yaml',
  'memory-sapphirerapids.yaml',
  'memory-skylakex.yaml',
)
