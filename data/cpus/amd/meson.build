resources += files(
  'models.yaml',
  'zen-common.yaml',
  'zen2-3.yaml',
  'zen2.yaml',
  'zen3-on.yaml',
  'zen3.yaml',
  'zen4-5-fabric.yaml',
  'zen4-5.yaml',
  'zen4.yaml',
  'zen5.yaml',
)
