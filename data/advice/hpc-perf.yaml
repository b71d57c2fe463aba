- id: oversubscribed
  severity: high
  table: ranks
  when: crowding_gain_s >= 0.05 * run_s and crowding_gain_s >= 0.005
  where: "rank {rank} on {host}"
  evidence: >-
    Where it may run (CPU {cpus}), all ranks together have {threads_per_cpu} threads for each CPU.
    With a CPU for each thread, the run of {run_s} could take up to {crowding_gain_s} less.
  advice: >-
    Start no more ranks and threads than there are cores, and give each rank its own: 'mpirun --map-by
    slot:PE=THREADS' with Open MPI, '-bind-to core:THREADS' with MPICH, or 'srun -c THREADS'. Until then, the
    other times include waiting for a CPU.

- id: shared-cores
  severity: high
  table: ranks
  when: threads_per_cpu <= 1.05 and core_gain_s >= 0.1 * run_s and core_gain_s >= 0.005
  where: "rank {rank} on {host}"
  evidence: >-
    It is bound to CPU {cpus}, where the job has {threads_per_core} threads on each core while it leaves other cores
    idle. With a core for each thread, the run of {run_s} could take up to {core_gain_s} less.
  advice: >-
    Hardware threads of one core share its units and caches. Bind to cores: 'mpirun --map-by core' with Open MPI,
    '-bind-to core' with MPICH, or 'srun --hint=nomultithread'; and set OMP_PLACES=cores.

- id: shared-cpus
  severity: high
  table: ranks
  when: threads_per_cpu <= 1.05 and cpu_wait_s >= 0.2 * threads * elapsed_s and cpu_wait_s >= 0.1
  where: "rank {rank} on {host}"
  evidence: >-
    Its threads waited {cpu_wait_s} for a CPU, in a run of {elapsed_s}, though the job has no more threads than CPUs.
    That is the most to be gained.
  advice: >-
    Other work runs on CPU {cpus}, or a quota holds the job back: 'sonde sched' shows which. Until then, the other
    times include that waiting.

- id: late-sender
  severity: high
  table: waits
  when: is_late_sender and passed_on_share < 0.5 and gain_s >= 0.05 * run_s and gain_s >= 0.005
  where: "{place}"
  evidence: >-
    Rank {rank} waits {rank_wait_s} in {site} because rank {cause_rank} sends late, in {cause_site}. Without
    all ranks' {wait_s} there, and the waiting that follows from it, the run of {run_s} could take up to {gain_s} less.
  advice: >-
    Send as soon as the data is ready, before other work. Post the receive with MPI_Irecv, and do the work that does
    not need it before MPI_Wait. If the sender has more to do, share that out.

- id: late-sender
  severity: high
  table: waits
  when: is_late_sender and passed_on_share >= 0.5 and gain_s >= 0.05 * run_s and gain_s >= 0.005
  where: "{place}"
  evidence: >-
    Rank {rank} waits {rank_wait_s} in {site} because rank {cause_rank} sends late, in {cause_site}. For
    {passed_on_share} of all ranks' {wait_s} there, the sender is itself waiting. The run of {run_s} could take up
    to {gain_s} less.
  advice: >-
    The delay is passed along a chain of ranks, and the critical path shows where it starts. Let each rank send
    before it receives, with MPI_Isend or MPI_Sendrecv, or use a collective.

- id: late-receiver
  severity: high
  table: waits
  when: is_late_receiver and gain_s >= 0.05 * run_s and gain_s >= 0.005
  where: "{place}"
  evidence: >-
    Rank {rank} waits {rank_wait_s} in {site} because rank {cause_rank} receives late, in {cause_site}. All ranks
    together wait {wait_s} there. The run of {run_s} could take up to {gain_s} less.
  advice: >-
    A large or synchronous send cannot end until its receive is posted. Post that with MPI_Irecv before the work
    that delays it, or send with MPI_Isend and work on meanwhile. If the receiver has more to do, share that out.

- id: rank-imbalance
  severity: high
  table: ranks
  when: is_busiest and load_balance < 0.85 and imbalance_s >= 0.05 * run_s and imbalance_s >= 0.005
  where: "{excess_place}"
  evidence: >-
    Rank {rank} is outside MPI for {imbalance_s} longer than the mean rank, which is what even work would save of the
    run of {run_s}. The load balance is {load_balance}.
  advice: >-
    Divide the work by its cost and not by its count, or hand it out as ranks become free. If that rank alone reads,
    writes or coordinates, spread that too. If all have equal work, its CPUs are slower or shared.

- id: collective-wait
  severity: medium
  table: waits
  when: not is_late_sender and not is_late_receiver and gain_s >= 0.05 * run_s and gain_s >= 0.005
  where: "{place}"
  evidence: >-
    Ranks wait {wait_s} in all in {site} for the last to arrive, which for {cause_share} of that is rank {cause_rank}.
    The run of {run_s} could take up to {gain_s} less.
  advice: >-
    The call itself is not slow. Even out the work before it, call it less often, or start it early in its
    non-blocking form and work on meanwhile. A barrier can mostly just go.

- id: blocking-calls
  severity: medium
  table: sites
  when: overlap_gain_s >= 0.1 * run_s and overlap_gain_s >= 0.005
  where: "{place}"
  evidence: >-
    Every rank both computes and blocks in sends and receives, most of all in this {call}: {mean_s} on average. Were
    they to overlap, the run of {run_s} could take up to {overlap_gain_s} less.
  advice: >-
    Start the transfers with MPI_Irecv and MPI_Isend, do the work that does not need them, and only then call
    MPI_Waitall.

- id: blocking-calls
  severity: medium
  table: mpi_functions
  when: not has_places and overlap_gain_s >= 0.1 * run_s and overlap_gain_s >= 0.005
  where: "{call}"
  evidence: >-
    Every rank both computes and blocks in sends and receives. Were they to overlap, the run of {run_s} could take up
    to {overlap_gain_s} less.
  advice: >-
    Use MPI_Irecv and MPI_Isend, and do the work that does not need them before MPI_Waitall. '-L detail' gives the
    lines.

- id: tiny-messages
  severity: medium
  table: sites
  when: small_per_s >= 2000 and batching_gain_s >= 0.1 * run_s and batching_gain_s >= 0.005
  where: "{place}"
  evidence: >-
    {call} passes under 1 KiB here {small_count} times, so latency sets its cost. In fewer calls, the run of {run_s}
    could take about {batching_gain_s} less.
  advice: >-
    Gather what goes to one rank in a buffer or a derived type, and send it once. Reduce several values in one call.

- id: mpi-bound
  severity: low
  when: not has_trace and communication_efficiency < 0.8 and run_s >= 0.01
  evidence: "Even the busiest rank is outside MPI for only {communication_efficiency} of the run of {run_s}."
  advice: "'-L graphic' tells the waiting from the transfers, and names the rank and line that cause it."

- id: thread-imbalance
  severity: high
  table: regions
  when: imbalance_share >= 0.15 and gain_s >= 0.05 * run_s and gain_s >= 0.005 and entry_s >= 0.00005
  where: "{region}"
  evidence: >-
    Its {threads} threads wait at barriers for {imbalance_share} of its {time_s}. With even work, the run of {run_s}
    could take up to {gain_s} less.
  advice: >-
    Where iterations differ in cost, use schedule(dynamic) or schedule(guided), or collapse short loops. Add nowait
    to loops whose results the next does not need. If the work is even, threads share CPUs: set OMP_PROC_BIND=true.

- id: thread-imbalance
  severity: high
  when: not has_places and barrier_wait_s >= 0.15 * parallel_s and barrier_wait_s >= 0.05 * run_s and barrier_wait_s >= 0.005
  evidence: >-
    Threads wait at barriers for {barrier_wait_s} of {parallel_s} in parallel regions, which is the most that even
    work would save.
  advice: "Try schedule(dynamic) where iterations differ in cost. '-L detail' names the regions."

- id: tiny-regions
  severity: medium
  table: regions
  when: entry_s < 0.00005 and overhead_s >= 0.05 * run_s and overhead_s >= 0.005
  where: "{region}"
  evidence: >-
    It is entered {entries} times, for {entry_s} each. Starting and joining its threads takes {overhead_s} of the run
    of {run_s}.
  advice: Make the loop around it the parallel one, or put one region around several loops.

- id: lock-contention
  severity: high
  table: regions
  when: lock_wait_s >= 0.1 * time_s and lock_wait_s >= 0.05 * run_s and lock_wait_s >= 0.005
  where: "{region}"
  evidence: >-
    The mean thread waits {lock_wait_s} of its {time_s} for critical sections, locks or ordered turns, which is the
    most to be gained.
  advice: Use a reduction or an atomic, or let each thread fill a copy of its own and merge them afterwards.

- id: serial-code
  severity: medium
  table: ranks
  when: is_busiest and serial_gain_s >= 0.2 * run_s and serial_gain_s >= 0.005
  where: "{serial_place}"
  evidence: >-
    For {serial_s} of the run of {run_s}, one of {threads} threads works and the others are idle. Shared among them,
    that would take up to {serial_gain_s} less.
  advice: Make its loops parallel too. With MPI, more ranks with fewer threads each have the same effect.
