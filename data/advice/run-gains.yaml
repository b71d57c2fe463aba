# How `sonde run` weighs its members' findings, by task and id. docs/run.md explains the method.
#
#   gain      The elapsed seconds that mending it could save: the first of these formulas that has a value. A name is
#             one of the finding's row, or else of its task's facts, or else of the run's.
#   explains  Findings that are mostly its symptoms, and are not listed beside it.
#   where     A better place, if all its names have values. So too `evidence` and `advice`.
#   again     The task that goes deeper, if that needs a new run.
#
# `note` makes a note of a finding, and `ignore` drops one that another task makes better. One with no entry is only
# in the table of other findings. The factors are rules of thumb: what such a mend mostly leaves is the rest.

hotspot:
  unoptimised-build:
    gain: [0.65 * unoptimised_share * busy_s]
    explains: [not-vectorised, memory-bound, core-bound, frontend-bound, backend-bound]
    again: run
  mostly-waiting: ignore
  oversubscribed: ignore
  too-few-samples: note
  no-debug-info: note

top-down:
  mostly-waiting: &waiting
    gain: [elapsed_s - busy_s]
    where: "{idle_place}"
    advice: >-
      Faster code would gain little. Shorten or overlap what it waits for: sleeps, input and output, or another program.
    again: sched
  oversubscribed:
    # Only the CPU time that went to others comes back. Threads that take turns lose little by it.
    gain: ["elapsed_s * max(0.1, 1 - cpu_s / min(cpu_s + runnable_s, cpu_count * elapsed_s))", 0.1 * elapsed_s]
    evidence: "The program's threads ran for {cpu_s}, and waited {runnable_s} for a CPU."
    again: sched
  kernel-heavy:
    gain: [0.7 * busy_s * kernel_share / (kernel_share + user_share)]
    where: "{kernel_place}"
    again: system --syscalls
  stolen-time: { gain: [elapsed_s * stolen_share] }
  memory-bound: &slots { gain: [0.5 * share * busy_s], again: top-down --locate }
  backend-bound: *slots
  core-bound: *slots
  frontend-bound: *slots
  bad-speculation: *slots
  smt-contention: *slots
  retiring: ignore

code:
  memory-bound:
    gain: [0.5 * share * busy_s]
    explains: [not-vectorised, backend-bound]
    again: roofline
  not-vectorised:
    gain: [0.5 * share * busy_s]
    explains: [core-bound, backend-bound]
    again: roofline

miss:
  strided-access: &stalls
    gain: [0.8 * time_share * busy_s]
    explains: [not-vectorised, memory-bound, backend-bound, tlb-misses]
    again: miss
  pointer-chasing: *stalls
  false-sharing:
    gain: [0.8 * share * busy_s]
    explains: [not-vectorised, memory-bound, backend-bound, true-sharing]
    again: miss
  true-sharing:
    gain: [0.5 * share * busy_s]
    explains: [memory-bound, backend-bound]
    again: miss
  too-few-samples: ignore

numafast:
  first-touch:
    gain: [0.3 * share * busy_s]
    explains: [remote-memory, scattered-memory]
  remote-memory: &remote
    gain: [0.4 * remote_share * busy_s]
    explains: [memory-bound, backend-bound]
  scattered-memory: *remote

locks:
  stuck-on-lock:
    gain: [stuck_s]
    explains: [mostly-waiting, lock-contention]
    where: &lock "{lock} in {place}"
  lock-contention:
    gain: &lock_share
      - min(wait_s, elapsed_s * wait_s / (wait_s + busy_s + runnable_s))
      - min(wait_s, elapsed_s * wait_s / (wait_s + busy_s))
    explains: [mostly-waiting, kernel-heavy, true-sharing, false-sharing, oversubscribed, long-spins]
    where: *lock
  long-spins:
    gain: *lock_share
    where: *lock
  thread-imbalance:
    gain: [wait_s / (most_waiters + 1)]
    explains: [mostly-waiting]
    where: "{place}"
  oversubscribed: ignore

hpc-perf:
  oversubscribed:
    gain: [crowding_gain_s]
    explains: [late-sender, late-receiver, rank-imbalance, collective-wait, blocking-calls, thread-imbalance]
  shared-cores: { gain: [core_gain_s] }
  shared-cpus:
    gain: [cpu_wait_s / threads]
    explains: [oversubscribed, late-sender, late-receiver, rank-imbalance, collective-wait, blocking-calls, thread-imbalance]
  rank-imbalance:
    gain: [imbalance_s]
    explains: [collective-wait, late-sender, late-receiver, blocking-calls, kernel-heavy]
  late-sender: &late { gain: [gain_s], explains: [blocking-calls, kernel-heavy] }
  late-receiver: *late
  collective-wait: *late
  blocking-calls: { gain: [overlap_gain_s] }
  tiny-messages:
    gain: [batching_gain_s]
    explains: [late-sender, late-receiver, collective-wait, blocking-calls, kernel-heavy]
  thread-imbalance: { gain: [gain_s, barrier_wait_s] }
  tiny-regions: { gain: [overhead_s], explains: [kernel-heavy, thread-imbalance, true-sharing] }
  lock-contention: { gain: [lock_wait_s], explains: [kernel-heavy, true-sharing, false-sharing, thread-imbalance] }
  serial-code: { gain: [serial_gain_s] }
  missing-ranks: note
  ranks-ended-early: note
  no-calls-seen: ignore
  mpi-bound: ignore

system:
  out-of-memory: note
  swapping: &memory
    gain: [elapsed_s * memory_stalled_share, elapsed_s - busy_s]
    explains: [mostly-waiting, kernel-heavy, many-page-faults, disk-saturated]
  memory-pressure: *memory
  cpu-throttled:
    gain: [elapsed_s * throttled_share * 0.5]
    explains: [mostly-waiting, oversubscribed]
  oversubscribed: { gain: [0 if is_program else 0.1 * elapsed_s], again: sched }
  stolen-time: { gain: [elapsed_s * stolen_share] }
  mostly-waiting: *waiting
  many-page-faults:
    gain: [0.7 * busy_s * system_s / cpu_s]
    explains: [kernel-heavy]
    where: "{kernel_place}"
  short-lived-processes:
    # A millisecond of CPU time for each start.
    gain: ["busy_s * min(0.8, 0.001 * forks_per_s * elapsed_s / cpu_s)"]
    explains: [kernel-heavy]
  interrupt-load: { gain: [elapsed_s * interrupts_share / cpu_count] }
  disk-saturated: &disk { gain: [elapsed_s * io_stalled_share], explains: [mostly-waiting] }
  serial-io: *disk
  link-saturated: { gain: [elapsed_s - busy_s], explains: [mostly-waiting] }
  mostly-kernel: ignore
