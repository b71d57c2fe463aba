# What Intel's large cores share, from Skylake on. Each defines the events whose codes have moved, and helpers
# for the shares of all slots (retiring_slots and so on) and for the cycles stalled on loads at each level.

pmus:
  core:
    counters: 8
    format: { event: "config:0-7", umask: "config:8-15", edge: "config:18", inv: "config:23", cmask: "config:24-31" }

events:
  # The kernel knows the fixed counters by these codes.
  inst_retired.any:
    { code: core/event=0xc0/, also: "instructions,inst_retired.any_p", must_count: true, counters: 0 }
  cpu_clk_unhalted.thread:
    { code: core/event=0x3c/, also: "cycles,cpu-cycles,cpu_clk_unhalted.thread_p", must_count: true, counters: 0 }

  br_inst_retired.all_branches: { code: core/event=0xc4/, also: branches, must_count: true }
  br_misp_retired.all_branches: { code: core/event=0xc5/, also: branch-misses, must_count: true, precise: true }
  machine_clears.count: "core/event=0xc3,umask=0x01,cmask=1,edge=1/"
  idq_uops_not_delivered.core: { code: "core/event=0x9c,umask=0x01/", must_count: true }
  cycle_activity.stalls_total: { code: "core/event=0xa3,umask=0x04,cmask=4/", must_count: true }
  l1d.replacement: { code: "core/event=0x51,umask=0x01/", must_count: true, fits: 4 }
  l2_rqsts.all_code_rd: { code: "core/event=0x24,umask=0xe4/", fits: 4 }
  longest_lat_cache.miss: { code: "core/event=0x2e,umask=0x41/", also: cache-misses }
  mem_inst_retired.all_loads: { code: "core/event=0xd0,umask=0x81/", must_count: true, fits: 4 }
  mem_inst_retired.all_stores: { code: "core/event=0xd0,umask=0x82/", must_count: true, fits: 4, precise: true }
  mem_load_retired.l1_hit: { code: "core/event=0xd1,umask=0x01/", fits: 4, precise: true }
  mem_load_retired.l2_hit: { code: "core/event=0xd1,umask=0x02/", fits: 4, precise: true }
  mem_load_retired.l3_hit: { code: "core/event=0xd1,umask=0x04/", fits: 4, precise: true }
  mem_load_retired.l3_miss: { code: "core/event=0xd1,umask=0x20/", fits: 4, precise: true }
  fp_arith_inst_retired.scalar: { code: "core/event=0xc7,umask=0x03/", must_count: true }
  fp_arith_inst_retired.128b_packed_double: "core/event=0xc7,umask=0x04/"
  fp_arith_inst_retired.4_flops: "core/event=0xc7,umask=0x18/"
  fp_arith_inst_retired.8_flops: "core/event=0xc7,umask=0x60/"
  fp_arith_inst_retired.512b_packed_single: "core/event=0xc7,umask=0x80/"
  fp_arith_inst_retired.vector: "core/event=0xc7,umask=0xfc/"

metrics:
  helper:
    l1_cycles: max(load_stalls - l1_miss_stalls, 0)
    l2_cycles: max(l1_miss_stalls - l2_miss_stalls, 0)
    l3_cycles: max(l2_miss_stalls - l3_miss_stalls, 0)
    all_level_cycles: l1_cycles + l2_cycles + l3_cycles + l3_miss_stalls + exe_activity.bound_on_stores
    # A fused multiply-add raises its event twice.
    flop_count: >-
      fp_arith_inst_retired.scalar + 2 * fp_arith_inst_retired.128b_packed_double
      + 4 * fp_arith_inst_retired.4_flops + 8 * fp_arith_inst_retired.8_flops
      + 16 * fp_arith_inst_retired.512b_packed_single

  core, top-down:
    cycle_count: { title: Cycles, topic: Speed, unit: count, formula: cpu_clk_unhalted.thread, default: true }
    instruction_count:
      title: Instructions
      topic: Speed
      unit: count
      formula: inst_retired.any
      default: true
      verify: instructions
    ipc:
      title: Instructions a cycle
      topic: Speed
      formula: inst_retired.any / cpu_clk_unhalted.thread
      default: true

  core:
    frequency:
      title: Frequency while running
      topic: Speed
      unit: hertz
      formula: 1e9 * cpu_clk_unhalted.thread / cpu-time
      default: true
    stall_share:
      title: Cycles in which nothing was executed
      topic: Stalls
      unit: ratio
      formula: cycle_activity.stalls_total / cpu_clk_unhalted.thread

    branch_share:
      title: Branches among instructions
      topic: Branches
      unit: ratio
      formula: br_inst_retired.all_branches / inst_retired.any
      verify: branches / instructions
    branch_miss_share:
      title: Branches mispredicted
      topic: Branches
      unit: ratio
      formula: br_misp_retired.all_branches / br_inst_retired.all_branches
      default: true
    branch_mpki:
      title: Mispredicts per 1000 instructions
      topic: Branches
      formula: 1000 * br_misp_retired.all_branches / inst_retired.any

    l1i_mpki:
      title: L1 code misses per 1000 instructions
      topic: Misses
      formula: 1000 * l2_rqsts.all_code_rd / inst_retired.any
    l1d_mpki:
      title: L1 data misses per 1000 instructions
      topic: Misses
      formula: 1000 * l1d.replacement / inst_retired.any
      default: true
    l2_mpki:
      { title: L2 misses per 1000 instructions, topic: Misses, formula: 1000 * l2_lines_in.all / inst_retired.any }
    llc_mpki:
      title: Last-level misses per 1000 instructions
      topic: Misses
      formula: 1000 * longest_lat_cache.miss / inst_retired.any
    itlb_mpki:
      title: Page walks for code per 1000 instructions
      topic: Misses
      formula: 1000 * itlb_misses.walk_completed / inst_retired.any
    dtlb_mpki:
      title: Page walks for data per 1000 instructions
      topic: Misses
      formula: 1000 * (dtlb_load_misses.walk_completed + dtlb_store_misses.walk_completed) / inst_retired.any

    load_share:
      title: Loads
      topic: Instruction mix
      unit: ratio
      formula: mem_inst_retired.all_loads / inst_retired.any
      verify: loads / instructions
    store_share:
      title: Stores
      topic: Instruction mix
      unit: ratio
      formula: mem_inst_retired.all_stores / inst_retired.any
      verify: stores / instructions

    flops:
      title: Floating-point operations
      meaning: In single and double precision, with SSE and AVX. Lanes that a mask switches off count too.
      topic: Floating point
      unit: per_second
      formula: flop_count / duration_time
      verify: flops / duration_time
    flops_per_cycle:
      title: Floating-point operations a cycle
      topic: Floating point
      formula: flop_count / cpu_clk_unhalted.thread
    vector_share:
      title: Vector instructions among those of floating point
      topic: Floating point
      unit: ratio
      formula: fp_arith_inst_retired.vector / (fp_arith_inst_retired.vector + fp_arith_inst_retired.scalar)

  top-down:
    bad_speculation: { node: Bad Speculation, unit: ratio, formula: wasted_slots }
    branch_mispredicts:
      node: Branch Mispredicts
      parent: Bad Speculation
      of_parent: true
      unit: ratio
      formula: mispredict_part
      sample: br_misp_retired.all_branches
    machine_clears:
      node: Machine Clears
      parent: Bad Speculation
      of_parent: true
      unit: ratio
      formula: 1 - mispredict_part
      sample: machine_clears.count

    frontend_bound:
      { node: Frontend Bound, unit: ratio, formula: frontend_slots, sample: idq_uops_not_delivered.core }
    fetch_latency:
      { node: Fetch Latency Bound, parent: Frontend Bound, unit: ratio, formula: fetch_latency_slots }
    fetch_bandwidth:
      node: Fetch Bandwidth Bound
      parent: Frontend Bound
      unit: ratio
      formula: max(frontend_slots - fetch_latency_slots, 0)

    retiring: { node: Retiring, unit: ratio, formula: retiring_slots, sample: inst_retired.any }
    light_operations:
      { node: Light Operations, parent: Retiring, unit: ratio, formula: "max(retiring_slots - heavy_slots, 0)" }
    heavy_operations: { node: Heavy Operations, parent: Retiring, unit: ratio, formula: heavy_slots }

    backend_bound:
      { node: Backend Bound, unit: ratio, formula: backend_slots, sample: cycle_activity.stalls_total }
    core_bound:
      { node: Core Bound, parent: Backend Bound, of_parent: true, unit: ratio, formula: 1 - memory_part }
    memory_bound:
      { node: Memory Bound, parent: Backend Bound, of_parent: true, unit: ratio, formula: memory_part }
    # Intel gives these as shares of cycles. Here they divide their parent, in the same proportions.
    l1_bound:
      node: L1 Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_cycles, all_level_cycles)
      sample: mem_load_retired.l1_hit
      approximate: true
    l2_bound:
      node: L2 Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_cycles, all_level_cycles)
      sample: mem_load_retired.l2_hit
      approximate: true
    l3_bound:
      node: L3 Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l3_cycles, all_level_cycles)
      sample: mem_load_retired.l3_hit
      approximate: true
    dram_bound:
      node: DRAM Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l3_miss_stalls, all_level_cycles)
      sample: mem_load_retired.l3_miss
      approximate: true
    store_bound:
      node: Store Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(exe_activity.bound_on_stores, all_level_cycles)
      sample: mem_inst_retired.all_stores
      approximate: true

  roofline:
    flops_by_1:
      title: FLOPs, 1 to an instruction
      unit: count
      formula: fp_arith_inst_retired.scalar
      part_of: flops
      sample: fp_arith_inst_retired.scalar
    flops_by_2:
      title: FLOPs, 2 to an instruction
      unit: count
      formula: 2 * fp_arith_inst_retired.128b_packed_double
      part_of: flops
      sample: fp_arith_inst_retired.128b_packed_double
    flops_by_4:
      title: FLOPs, 4 to an instruction
      unit: count
      formula: 4 * fp_arith_inst_retired.4_flops
      part_of: flops
      sample: fp_arith_inst_retired.4_flops
    flops_by_8:
      title: FLOPs, 8 to an instruction
      unit: count
      formula: 8 * fp_arith_inst_retired.8_flops
      part_of: flops
      sample: fp_arith_inst_retired.8_flops
    flops_by_16:
      title: FLOPs, 16 to an instruction
      unit: count
      formula: 16 * fp_arith_inst_retired.512b_packed_single
      part_of: flops
      sample: fp_arith_inst_retired.512b_packed_single
    dram_bytes_read:
      title: Read past L3
      unit: bytes
      formula: 64 * longest_lat_cache.miss
      part_of: dram_bytes
      sample: longest_lat_cache.miss
