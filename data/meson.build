resources += files(
  'advice/hotspot.yaml',
)
