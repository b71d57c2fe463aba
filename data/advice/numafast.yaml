- id: first-touch
  severity: high
  table: first_touches
  when: process_share >= 0.2 and share >= 0.02 and samples >= 25
  where: "{site}"
  evidence: >-
    This was the first to touch data that threads on other nodes then used, so Linux put the data on node {node}. That
    makes {process_share} of the process's accesses remote.
  advice: >-
    Let each thread be the first to write the data that it will use: initialise it in a parallel loop with the schedule
    of the one that computes, and pin the threads, as with OMP_PROC_BIND=spread.

- id: remote-memory
  severity: high
  table: remedies
  when: fits
  where: "{command} ({pid})"
  evidence: >-
    Its score is {score}, as {remote_share} of its accesses went to another node. It needs {cpus_needed} CPUs and
    {bytes_needed}. This puts it where there is room, for a score of about {expected_score}:
  advice: "{remedy}"

- id: scattered-memory
  severity: medium
  table: remedies
  when: fits < 1
  where: "{command} ({pid})"
  evidence: >-
    Its score is {score}, as {remote_share} of its accesses went to another node. No binding of the whole process is
    known that would fit and do better.
  advice: >-
    Pin its threads, and let each be the first to write the data that it will use; or run one process on each node, as
    with 'mpirun --map-by numa --bind-to numa'. If all its threads use all the data, 'numactl --interleave=all' at least
    spreads the load over the memory controllers.
