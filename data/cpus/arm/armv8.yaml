# What every Arm server core counts: the architecture's common events.

pmus:
  core:
    counters: 6
    format: { event: "config:0-15" }

events:
  l1i_cache_refill: core/event=0x01/
  l1d_cache_refill: { code: core/event=0x03/, must_count: true }
  inst_retired: { code: core/event=0x08/, also: instructions, must_count: true }
  br_mis_pred: { code: core/event=0x10/, must_count: true }
  cpu_cycles: { code: core/event=0x11/, also: "cycles,cpu-cycles", must_count: true, counters: 0 }
  l2d_cache_refill: { code: core/event=0x17/, must_count: true }
  inst_spec: { code: core/event=0x1b/, must_count: true }
  br_retired: { code: core/event=0x21/, must_count: true }
  br_mis_pred_retired: { code: core/event=0x22/, must_count: true }
  stall_frontend: { code: core/event=0x23/, also: stalled-cycles-frontend, must_count: true }
  stall_backend: { code: core/event=0x24/, also: stalled-cycles-backend, must_count: true }
  dtlb_walk: core/event=0x34/
  itlb_walk: core/event=0x35/
  ll_cache_miss_rd: core/event=0x37/
  ld_spec: { code: core/event=0x70/, must_count: true }
  st_spec: { code: core/event=0x71/, must_count: true }
  dp_spec: { code: core/event=0x73/, must_count: true }
  ase_spec: core/event=0x74/
  vfp_spec: core/event=0x75/
  crypto_spec: core/event=0x77/

metrics:
  core, top-down:
    cycle_count: { title: Cycles, topic: Speed, unit: count, formula: cpu_cycles, default: true }
    instruction_count:
      title: Instructions
      topic: Speed
      unit: count
      formula: inst_retired
      default: true
      verify: instructions
    ipc: { title: Instructions a cycle, topic: Speed, formula: inst_retired / cpu_cycles, default: true }

  core:
    frequency:
      title: Frequency while running
      topic: Speed
      unit: hertz
      formula: 1e9 * cpu_cycles / cpu-time
      default: true
    frontend_stall_share:
      title: Cycles with no instruction to issue
      topic: Stalls
      unit: ratio
      formula: stall_frontend / cpu_cycles
      sample: stall_frontend
    backend_stall_share:
      title: Cycles with no room to issue
      topic: Stalls
      unit: ratio
      formula: stall_backend / cpu_cycles
      sample: stall_backend

    branch_share:
      title: Branches among instructions
      topic: Branches
      unit: ratio
      formula: br_retired / inst_retired
      verify: branches / instructions
    branch_miss_share:
      title: Branches mispredicted
      topic: Branches
      unit: ratio
      formula: br_mis_pred_retired / br_retired
      sample: br_mis_pred_retired
      default: true
    branch_mpki:
      title: Mispredicts per 1000 instructions
      topic: Branches
      formula: 1000 * br_mis_pred_retired / inst_retired
      sample: br_mis_pred_retired

    l1i_mpki:
      title: L1 code misses per 1000 instructions
      topic: Misses
      formula: 1000 * l1i_cache_refill / inst_retired
      sample: l1i_cache_refill
    l1d_mpki:
      title: L1 data misses per 1000 instructions
      topic: Misses
      formula: 1000 * l1d_cache_refill / inst_retired
      sample: l1d_cache_refill
      default: true
    l2_mpki:
      title: L2 misses per 1000 instructions
      topic: Misses
      formula: 1000 * l2d_cache_refill / inst_retired
      sample: l2d_cache_refill
    llc_mpki:
      title: Last-level read misses per 1000 instructions
      topic: Misses
      formula: 1000 * ll_cache_miss_rd / inst_retired
      sample: ll_cache_miss_rd
    itlb_mpki:
      title: Page walks for code per 1000 instructions
      topic: Misses
      formula: 1000 * itlb_walk / inst_retired
      sample: itlb_walk
    dtlb_mpki:
      title: Page walks for data per 1000 instructions
      topic: Misses
      formula: 1000 * dtlb_walk / inst_retired
      sample: dtlb_walk

    # The mix is of what was executed, wrong paths included.
    load_share:
      title: Loads
      topic: Instruction mix
      unit: ratio
      formula: ld_spec / inst_spec
      verify: loads / instructions
    store_share:
      title: Stores
      topic: Instruction mix
      unit: ratio
      formula: st_spec / inst_spec
      verify: stores / instructions
    integer_share: { title: Integer, topic: Instruction mix, unit: ratio, formula: dp_spec / inst_spec }
    scalar_fp_share:
      { title: Scalar floating point, topic: Instruction mix, unit: ratio, formula: vfp_spec / inst_spec }
    simd_share: { title: Neon, topic: Instruction mix, unit: ratio, formula: ase_spec / inst_spec }
    crypto_share: { title: Cryptography, topic: Instruction mix, unit: ratio, formula: crypto_spec / inst_spec }
