- id: stuck-on-lock
  severity: high
  table: locks
  when: stuck_s >= 1 or (stuck_s >= 0.25 and stuck_s >= 0.5 * elapsed_s)
  where: "{lock}"
  evidence: "A thread had waited {stuck_s} for it, and still did at the end."
  advice: >-
    This may be a deadlock. If the holders are waiters for each other's locks, take those locks in one order
    everywhere. Otherwise look for a path that returns without unlocking.

- id: lock-contention
  severity: high
  table: locks
  when: mean_waiters >= 0.1 and wait_s >= 0.01 and holder_hold_s < 0.0000003 and long_hold_share < 0.3
  where: "{lock}"
  evidence: "Threads waited {wait_s} in {elapsed_s}, though {holder} holds it for only {holder_hold_s} at a time."
  advice: >-
    Passing the lock around costs more than the work under it. For a counter or a flag, use an atomic. Otherwise
    give each thread its own copy and merge them later, or do more each time that the lock is taken.

- id: lock-contention
  severity: high
  table: locks
  when: mean_waiters >= 0.1 and wait_s >= 0.01 and holder_hold_s < 0.00002 and long_hold_share >= 0.3
  where: "{lock}"
  evidence: >-
    Threads waited {wait_s} in {elapsed_s}. {holder} holds it for only {holder_hold_s} on average, but
    {long_hold_share} of the waiting was for rare holds of 20 µs or more.
  advice: >-
    Look for what is slow now and then under the lock, such as a table that grows or a write, and move it out. If
    nothing is, holders lose their CPU: start fewer threads, or use an atomic for a counter or a flag.

- id: lock-contention
  severity: high
  table: locks
  when: >-
    mean_waiters >= 0.1 and wait_s >= 0.01 and holder_hold_s >= 0.0000003 and holder_hold_s < 0.00002
    and long_hold_share < 0.3
  where: "{lock}"
  evidence: "Threads waited {wait_s} in {elapsed_s}. {holder} takes it often, for {holder_hold_s} at a time."
  advice: >-
    Split the data into parts that each have a lock of their own, or take the lock less often by working in
    batches. If most threads only read, let them share it.

- id: lock-contention
  severity: high
  table: locks
  when: mean_waiters >= 0.1 and wait_s >= 0.01 and holder_hold_s >= 0.00002 and held_share >= 0.3
  where: "{lock}"
  evidence: >-
    Threads waited {wait_s} in {elapsed_s}, {holder_share} of it for {holder}, which holds it for {holder_hold_s}
    at a time.
  advice: >-
    Make the section in {holder} smaller. Do input and output, sleeps, allocation and long computations before or
    after it, and only swap in the result under the lock.

- id: lock-contention
  severity: high
  table: locks
  when: mean_waiters >= 0.1 and wait_s >= 0.01 and holder_hold_s >= 0.00002 and held_share < 0.3
  where: "{lock}"
  evidence: "Threads waited {wait_s} in {elapsed_s}, but the lock was held for only {held_share} of that."
  advice: >-
    Its waiters are slow to run again once they are woken, as when the CPUs are busy. Start fewer threads, or stop
    other work on the machine. 'sonde sched' shows the time that they wait for a CPU.

- id: lock-contention
  severity: high
  table: locks
  when: mean_waiters >= 0.1 and wait_s >= 0.01 and has_holds == 0 and stuck_s < 0.5 * longest_wait_s + 0.1
  where: "{lock}"
  evidence: "Threads waited {wait_s} in {elapsed_s}, and up to {longest_wait_s} at a time."
  advice: >-
    Look at what its holders do. Make a long section smaller. For a short one, use an atomic, or split the data
    into parts that each have a lock of their own.

- id: oversubscribed
  severity: medium
  table: locks
  when: wait_s >= 0.01 and mean_waiters >= cpu_count * instances and most_waiters >= 2 * cpu_count
  where: "{lock}"
  evidence: "Up to {most_waiters} threads queued for it at once, on {cpu_count} CPUs."
  advice: Start fewer threads. They get the lock one at a time, so the extra ones only make the queue longer.

- id: long-spins
  severity: medium
  table: locks
  when: spins and mean_waiters >= 0.1 and wait_s >= 0.01 and wait_s / waits >= 0.00005
  where: "{lock}"
  evidence: "Threads spun for {wait_s}, and up to {longest_wait_s} at a time."
  advice: >-
    Use a mutex. A waiter that spins takes a CPU from others, perhaps from the holder itself.

- id: thread-imbalance
  severity: medium
  table: idle
  when: is_barrier and wait_s >= 0.01 and mean_waiters >= 0.25 * most_waiters
  where: "{object}"
  evidence: "Threads waited {wait_s} in {elapsed_s} at this barrier for the slowest of them."
  advice: Share the work out more evenly, or in smaller pieces that threads take as they become free.
