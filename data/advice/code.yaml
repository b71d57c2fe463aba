# Rules on the machine code of hot loops, for `sonde run`.

- id: memory-bound
  severity: high
  table: loops
  when: >-
    share >= 0.1 and samples >= 30 and flops_per_instruction > 0 and reach_bytes >= min(1.5 * last_level_bytes, 64e6)
    and (intensity <= 0.1 or vector_share > 0.5 and intensity <= 0.25)
  where: "{where}"
  evidence: >-
    This loop takes {share} of the CPU time. It walks about {reach_bytes}, which is more than one core
    keeps in the caches, and does only {intensity} FLOPs for each byte.
  advice: >-
    Move fewer bytes: join the loops that pass over this data, work in blocks that fit a cache, or use a narrower type.

- id: not-vectorised
  severity: high
  table: loops
  when: share >= 0.1 and samples >= 30 and flops_per_instruction >= 0.15 and vector_share <= 0.5
  where: "{where}"
  evidence: "This loop takes {share} of the CPU time, and does {vector_share} of its arithmetic in vectors."
  advice: >-
    Build with -O3 -march=native, and ask the compiler what stops it: -fopt-info-vec-missed (GCC) or
    -Rpass-analysis=loop-vectorize (Clang). Pointers may need 'restrict', and a sum '#pragma omp simd reduction'
    (with -fopenmp-simd).
