# A finding has one rule for the model's figures and one for samples: only the model has
# `total_accesses`, and only samples have `footprint_bytes`.

- id: false-sharing
  severity: high
  table: sharing
  when: is_false and share >= 0.02
  where: "{where}"
  evidence: >-
    {threads} threads use different bytes of one cache line of {object}, at the offsets {offsets}, while one of them
    writes. {share} of the samples are of that line.
  advice: >-
    Give each thread's data a line of its own: pad or align it to 128 bytes (alignas(128)), or let each thread work on a
    local copy and store it once.

- id: strided-access
  severity: high
  table: lines
  when: >-
    stride_bytes >= 512 and used_share <= 0.3 and l1_misses >= 0.02 * total_accesses and l1_misses >= 100000 and
    time_share >= 0.03
  where: "{where}"
  evidence: >-
    The stride through {object} is {stride_bytes} bytes. In the model, {l1_miss_ratio} of the accesses here miss L1, and
    only {used_share} of each line is used.
  advice: &swap >-
    Swap the loops around {where}, so that the inner one walks along memory. If both orders are needed, as in a
    transpose or a matrix product, work in tiles that fit L1.

- id: strided-access
  severity: high
  table: lines
  when: stride_bytes >= 512 and footprint_bytes >= 262144 and time_share >= 0.1
  where: "{where}"
  evidence: "The stride through {object} is {stride_bytes} bytes, and {time_share} of the CPU time comes just after this access."
  advice: *swap

- id: sparse-fields
  severity: medium
  table: lines
  when: >-
    stride_bytes >= 32 and stride_bytes < 512 and used_share <= 0.3 and l2_misses >= 0.02 * total_accesses and
    l2_misses >= 100000 and time_share >= 0.03
  where: "{where}"
  evidence: >-
    The stride through {object} is {stride_bytes} bytes, and in the model only {used_share} of each line that is
    fetched is used.
  advice: Keep the fields that this loop uses in an array of their own, apart from the rest of each element.

- id: pointer-chasing
  severity: medium
  table: lines
  when: chased and l2_misses >= 0.02 * total_accesses and l2_misses >= 100000 and time_share >= 0.03
  where: "{where}"
  evidence: >-
    Each address in {object} comes from the load before it, so the misses cannot overlap. In the model,
    {l1_miss_ratio} of the accesses here miss L1 and {llc_miss_ratio} go to memory.
  advice: &flatten >-
    Keep the elements in an array in the order of the walk, allocate them from a pool, or use wider nodes, as a B-tree
    does. Otherwise walk several chains in one loop.

- id: pointer-chasing
  severity: medium
  table: lines
  when: chased and footprint_bytes >= 1048576 and time_share >= 0.1
  where: "{where}"
  evidence: >-
    Each address in {object} comes from the load before it, over {footprint_bytes} or more, and {time_share} of the CPU
    time comes just after this access.
  advice: *flatten

- id: memory-bound
  severity: medium
  table: lines
  when: used_share > 0.6 and llc_misses >= 0.02 * total_accesses and llc_misses >= 2000000 and time_share >= 0.25
  where: "{where}"
  evidence: >-
    It streams through {object} from memory: in the model, {llc_miss_ratio} of its accesses miss the last level.
    {time_share} of the CPU time comes just after them.
  advice: >-
    Move fewer bytes: fuse the loops that pass over this data, work in blocks that fit a cache, or use a narrower type.
    'sonde roofline' tells how near it is to the memory's bandwidth.

- id: true-sharing
  severity: medium
  table: sharing
  when: not is_false and share >= 0.1
  where: "{where}"
  evidence: "{threads} threads use the same bytes of {object} while one of them writes. {share} of the samples are of that line."
  advice: >-
    Padding will not help. Let each thread keep a value of its own and combine them at the end, or update the shared
    one in batches. If it is a lock, see 'sonde locks'.

- id: tlb-misses
  severity: medium
  table: objects
  when: tlb_misses >= 0.05 * total_accesses and tlb_misses >= 100000 and time_share >= 0.03
  # The row's `where` is its line with most of the main figure, which need not be these.
  where: "{object}"
  evidence: "In the model, it takes {tlb_misses} walks of the page tables, in {total_accesses} accesses of the whole program."
  advice: &huge >-
    If its accesses cannot be brought closer together, give it huge pages: madvise(MADV_HUGEPAGE) before it is first
    written or, for all that malloc() gives, GLIBC_TUNABLES=glibc.malloc.hugetlb=1.

- id: tlb-misses
  severity: low
  table: objects
  when: is_of_tlb and samples >= 100 and share >= 0.25 and bytes >= 8388608
  where: "{where}"
  evidence: "{share} of the TLB misses are for {object}, which has {bytes}."
  advice: *huge

- id: too-few-samples
  severity: low
  when: figure_samples > 0 and figure_samples < 100
  evidence: "The tables rest on only {figure_samples} samples."
  advice: Give the program more work, record for longer, or sample more often.
