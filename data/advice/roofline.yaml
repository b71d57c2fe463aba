# A `bound_level` of 0 is arithmetic, 1 to 3 are caches, and 4 is DRAM.

# The dynamic loader, which runs natively, may take 50 ms.
- id: uncounted-time
  severity: high
  when: uncounted_share >= 0.1 and uncounted_s > 0.05
  evidence: "{uncounted_share} of the time was in code that ran natively, so its FLOPs and bytes are in no figure."
  advice: >-
    The translator leaves generated code and static programs alone. Link the program dynamically, or use a machine
    with FLOP counters.

- id: unoptimised-build
  severity: high
  table: loops
  when: unoptimised and share >= 0.1
  where: "{where}"
  evidence: "This loop takes {share} of the time, and was compiled without optimisation."
  advice: Rebuild with -O3 -march=native -g, and measure again before you change any code.

- id: strided-access
  severity: high
  table: loops
  when: share >= 0.1 and samples >= 30 and flops > 0 and strided
  where: "{where}"
  evidence: >-
    This loop takes {share} of the time. Its instructions load and store {bytes}, but {l2_bytes} move between L1
    and L2: it uses little of each cache line.
  advice: >-
    Put the loop that goes through neighbouring addresses innermost, or lay the data out in the order of its use.
    'sonde miss' gives the stride and the array.

- id: memory-bound
  severity: high
  table: loops
  when: share >= 0.1 and samples >= 30 and bound_level == 4 and headroom < 2.5
  where: "{where}"
  evidence: >-
    This loop takes {share} of the time, and moves {dram_bytes} to and from DRAM for {flops} FLOPs. At that roof it
    would be {headroom} times as fast.
  advice: >-
    Faster arithmetic gains nothing; only fewer bytes do. Use data again while it is in the cache: block the loops
    round this one, or join it with its neighbours. Smaller types help too.

- id: memory-bound
  severity: high
  table: loops
  when: share >= 0.1 and samples >= 30 and bound_level >= 2 and bound_level <= 3 and headroom < 2.5
  where: "{where}"
  evidence: >-
    This loop takes {share} of the time, and moves {l2_bytes} between L1 and L2 for {flops} FLOPs. At the {bound}
    roof it would be {headroom} times as fast.
  advice: Block the loops round it, so that its data is used again while it is still in a nearer cache.

- id: not-vectorised
  severity: high
  table: loops
  when: >-
    share >= 0.1 and samples >= 30 and flops_per_instruction >= 0.1 and vector_share < 0.75 and not unoptimised
    and not leftover and not (bound_level == 4 and headroom < 1.6)
  where: "{where}"
  evidence: "This loop takes {share} of the time at {flops_per_s}, and does {vector_share} of its FLOPs in vectors."
  advice: >-
    Build with -O3 -march=native, and ask the compiler what stops it: -fopt-info-vec-missed (GCC) or
    -Rpass-analysis=loop-vectorize (Clang). Pointers may need 'restrict', and sqrt() -fno-math-errno. A sum is added
    up one term at a time unless it has '#pragma omp simd reduction' (with -fopenmp-simd).

- id: not-vectorised
  severity: medium
  table: functions
  when: share >= 0.1 and samples >= 30 and flops_per_instruction >= 0.1 and vector_share < 0.25 and loop_share < 0.5
  where: "{where}"
  evidence: "This function takes {share} of the time at {flops_per_s}, and works on one number at a time, outside any loop."
  advice: >-
    Let the loop that calls it inline it (a header, or -flto), or give it '#pragma omp declare simd'. For the C
    library's functions, -O3 -ffast-math calls their vector forms.

- id: narrow-vectors
  severity: medium
  table: loops
  when: >-
    share >= 0.1 and samples >= 30 and flops_per_instruction >= 0.1 and vector_share >= 0.75
    and vector_bits < cpu_vector_bits and headroom >= 1.6 and not strided and not leftover
    and not (bound_level == 4 and headroom < 2.5)
  where: "{where}"
  evidence: "This loop takes {share} of the time in {vector_bits}-bit vectors, and the CPU gains from {cpu_vector_bits} bits."
  advice: >-
    Build with -march=native (on Arm, -mcpu=native). For AVX-512 add -mprefer-vector-width=512, as compilers often
    stop at 256 bits. A library that is older than the CPU may not know it.

- id: no-fma
  severity: medium
  table: loops
  when: >-
    share >= 0.1 and samples >= 30 and flops_per_instruction >= 0.1 and cpu_has_fma and fused_share < 0.05
    and vector_share >= 0.75 and headroom >= 1.3 and not (bound_level >= 2 and headroom < 2.5) and not strided
    and not leftover
  where: "{where}"
  evidence: "This loop takes {share} of the time and has no fused multiply-add, which the CPU has."
  advice: >-
    If it adds up products, build with -march=native -ffp-contract=fast: a strict -std=c11 turns fusing off. Results
    may change in their last bits.

- id: far-below-the-roof
  severity: low
  table: loops
  when: >-
    share >= 0.1 and samples >= 30 and vector_share >= 0.75 and vector_bits >= cpu_vector_bits and headroom >= 3
    and dram_bytes >= 0 and not strided and not leftover
  where: "{where}"
  evidence: "This loop has the widest vectors, and would still be {headroom} times as fast at the {bound} roof."
  advice: >-
    Something that has no roof holds it back: a sum that waits for its last term (keep several), divisions and
    roots, shuffles and gathers, or few turns for each entry.

- id: at-the-roof
  severity: low
  table: loops
  when: share >= 0.1 and samples >= 30 and flops > 0 and headroom <= 1.3
  where: "{where}"
  evidence: "This loop runs at {flops_per_s}. At the {bound} roof it would be only {headroom} times as fast."
  advice: Tuning its instructions will gain little. Do less work, use a lower precision, or use more cores.

- id: too-few-samples
  severity: medium
  when: samples < 100 and flops > 1e6
  evidence: "There are only {samples} samples of time, so speeds are rough or missing."
  advice: Give the program more work, or raise --frequency.
