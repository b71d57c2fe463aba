- id: memory-saturated
  severity: high
  table: ddr_load
  when: crowded_share >= 0.25
  where: "{place}"
  evidence: >-
    For {crowded_share} of the time, its DRAM ran at 60% of the theoretical maximum or more. It moved {bytes_per_s} on
    average, through {controllers} controllers.
  advice: >-
    Each access now waits in a queue, so more threads will not help. Move fewer bytes: block loops to fit the caches,
    fuse passes over the same data, use smaller types. Or give the work more channels: spread it over all nodes, and
    fill every channel with a module.

- id: remote-memory
  severity: high
  when: remote_share >= 0.3 and accesses_per_s >= 1e7
  evidence: "Memory was accessed at {accesses_per_s}, and {remote_share} of that came from another die or socket."
  advice: >-
    Keep threads and their data on one node. Bind a process that fits in one with 'numactl --cpunodebind=N
    --membind=N'. In a larger one, pin the threads and let each be the first to write the data that it will use.

- id: uneven-channels
  severity: medium
  table: ddr_load
  when: busiest_over_mean >= 1.3 and bytes_per_s >= 1e9
  where: "{place}"
  evidence: "{busiest} carried {busiest_over_mean} times the mean of the {controllers} controllers in use there."
  advice: >-
    The busiest channel sets the limit. Check that the channels have equal modules, and that the firmware interleaves
    them. If so, pad arrays whose stride is a large power of two.

- id: uneven-nodes
  severity: medium
  table: ddr_load
  when: share >= even_share + 0.35 and bytes_per_s >= 1e10
  where: "{place}"
  evidence: "It carried {share} of the DRAM traffic, {bytes_per_s}, with {even_share} of the controllers."
  advice: >-
    Unless the work is bound to this node on purpose, one thread probably first wrote all the data. Initialise it in
    parallel, or start the program under 'numactl --interleave=all'.

- id: memory-bound
  severity: medium
  when: l3_mpki >= 10
  evidence: "There were {l3_mpki} misses in the last cache for each 1000 instructions."
  advice: >-
    Each one takes about a hundred nanoseconds. 'sonde top-down --locate' tells how much time they cost, and in which
    lines. Keep together what is used together, and walk arrays in the order in which they are stored.

- id: tlb-misses
  severity: medium
  when: page_walk_mpki >= 2
  evidence: "The cores walked the page tables {page_walk_mpki} times for each 1000 instructions."
  advice: >-
    Put the large data in huge pages: madvise(MADV_HUGEPAGE), or GLIBC_TUNABLES=glibc.malloc.hugetlb=1 for all that
    malloc gives.

- id: memory-pressure
  severity: high
  table: paging
  when: pressure_share >= 0.05
  evidence: "For {pressure_share} of the time, some thread on the machine waited for memory to be freed or read back."
  advice: The machine or a cgroup is short of memory. Shrink or move the largest processes, or raise the limit.

- id: swapping
  severity: high
  table: paging
  when: swap_in_bytes_per_s >= 1e6
  evidence: "The machine read {swap_in_bytes_per_s} back from swap, and wrote {swap_out_bytes_per_s} to it."
  advice: >-
    A page from swap takes a thousand times as long as one in memory. The table of processes shows whose are there.
    Free some memory, or add more.

- id: node-full
  severity: medium
  table: nodes
  when: spills_per_s >= 1000
  where: "node{node}"
  evidence: "With {free_bytes} free, it passed allocations on to other nodes at {spills_per_s}."
  advice: >-
    Those pages are remote to the threads that use them. Spread processes over the nodes by their size, and check
    whether the file cache has filled this one.

- id: many-page-faults
  severity: medium
  table: processes
  when: minor_faults >= 50000 and minor_faults >= 100000 * cpu_s
  where: "{command} ({pid})"
  evidence: "It took {minor_faults} minor faults in {cpu_s} of CPU time. Each costs about a microsecond or more."
  advice: >-
    Reuse memory where the program frees it and asks again, or have malloc keep it:
    GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=0x40000000.
    If it touches the memory only once, use huge pages: madvise(MADV_HUGEPAGE).
