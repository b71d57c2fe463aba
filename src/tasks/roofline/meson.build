sources += files(
  'chart.c',
  'code_map.c',
  'counters.c',
  'facts.c',
  'loop_bodies.c',
  'points.c',
  'position.c',
  'regions.c',
  'roofline.c',
  'survey.c',
  'tables.c',
  'threads.c',
)
