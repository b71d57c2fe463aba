resources += files(
  'advice/hotspot.yaml',
  'advice/hpc-perf.yaml',
  'advice/locks.yaml',
  'advice/memory.yaml',
  'advice/miss.yaml',
  'advice/numafast.yaml',
  'advice/top-down-nodes.yaml',
  'advice/top-down.yaml',
  'advice/system.yaml',
  'advice/roofline.yaml',
  'advice/run-gains.yaml',
  'advice/code.yaml',
  'advice/sched.yaml',
  'advice/turbostat.yaml',
)

subdir('cpus')
