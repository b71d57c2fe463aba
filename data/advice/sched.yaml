- id: cpu-throttled
  severity: high
  when: elapsed_s >= 0.2 and is_throttled
  evidence: >-
    The cgroup's quota of {quota_cpus} CPUs ran out in {throttled_share} of its periods. Its threads waited
    {runnable_s} to run.
  advice: Raise the quota (cpu.max, or a container's CPU limit), or run no more busy threads than it allows.

# A wakeup's own latency is runnable time too, so both rules of this id ask for waits that are longer than that.
- id: oversubscribed
  severity: high
  when: >-
    elapsed_s >= 0.2 and not is_throttled and runnable_s > 0.00005 * switches and wanted_cpus > 1.25 * used_cpus
    and running_s >= 0.5 * used_cpus * elapsed_s
  evidence: >-
    On average {wanted_cpus} threads wanted to run, on {used_cpus} of the CPUs. They ran for {running_s} and waited
    {runnable_s} for a CPU.
  advice: >-
    Run no more busy threads than there are CPUs for them, or widen their CPU affinity. Pools and OpenMP
    (OMP_NUM_THREADS) often size themselves by the whole machine.

- id: stolen-time
  severity: medium
  when: running_s >= 0.5 and stolen_share >= 0.1
  evidence: "The hypervisor took {stolen_share} of these CPUs' working time. That counts as running, though nothing ran."
  advice: The host is crowded, or this machine has used up its CPU credits. Move it, or choose dedicated CPUs.

- id: mostly-waiting
  severity: medium
  when: is_program and elapsed_s >= 0.2 and wanted_cpus < 0.45 and unknown_s < 0.1 * blocked_s and has_main_wait
  where: "{main_wait}"
  evidence: "The program ran for {running_s} in {elapsed_s}. Its main wait: {main_wait}."
  advice: Faster code would gain little. Shorten that wait, or overlap it with other work.

- id: mostly-waiting
  severity: medium
  when: is_program and elapsed_s >= 0.2 and wanted_cpus < 0.45 and unknown_s < 0.1 * blocked_s and not has_main_wait
  evidence: "The program ran for {running_s} in {elapsed_s}."
  advice: >-
    Faster code would gain little. The table of waits shows where it blocks; to have the stacks of short waits too, record
    as root.

- id: oversubscribed
  severity: medium
  when: >-
    elapsed_s >= 0.2 and not is_throttled and runnable_s > 0.00005 * switches
    and (wanted_cpus <= 1.25 * used_cpus or running_s < 0.5 * used_cpus * elapsed_s)
    and runnable_s > 0.25 * running_s and runnable_s > 0.1 * elapsed_s
  evidence: >-
    The threads ran for {running_s} and waited {runnable_s} for a CPU, though they did not fill the CPUs. On average
    {wanted_cpus} wanted to run.
  advice: >-
    Other work has their CPUs, or they are bound to the same ones, or they all wake at once. 'sonde system' shows what
    else runs; give them CPUs of their own with taskset or a cpuset, and run no more busy threads than those.

- id: wandering-threads
  severity: medium
  table: threads
  when: running_s >= 0.1 and running_s >= 0.1 * elapsed_s and node_moves >= 4 and away_share >= 0.2
  where: "{name} (thread {tid})"
  evidence: "It moved between NUMA nodes {node_moves} times, and ran {away_share} of its time away from its main one."
  advice: >-
    Its memory stays behind, and its caches start cold. Bind it to one node: numactl --cpunodebind, or
    OMP_PROC_BIND=close.

- id: frequent-switches
  severity: low
  when: running_s >= 0.2 and switches > 50000 * running_s
  evidence: "There were {switches} switches in {running_s} of running, so much of that time goes on switching."
  advice: >-
    Hand over more work at a time: larger messages or batches. If the waits are for locks, 'sonde locks' names them.
