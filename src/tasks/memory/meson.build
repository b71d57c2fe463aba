sources += files(
  'bandwidth.c',
  'caches.c',
  'locality.c',
  'memory.c',
  'pages.c',
  'study.c',
  'traffic.c',
)
