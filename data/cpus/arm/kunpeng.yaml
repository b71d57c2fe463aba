# What the Kunpeng 920 and 920B share. Each defines these:
#
#   width                                          slots a cycle
#   fetch_bubble, ooo_flush_count, nuke_flush_count, static_flush_count, mem_stall_anyload, mem_stall_anystore,
#   mem_stall_l1miss, mem_stall_l2miss             events whose codes differ between them
#   empty_fetch_cycles, ooo_flush_cost             cycles with nothing fetched, and those lost to a flush
#
# Below level 1, a node's share of its parent is its weight over that of all its siblings, as in DevKit.

include: [armv8]

events:
  l2i_cache: core/event=0x27/
  l2i_cache_refill: core/event=0x28/
  l2i_tlb_refill: core/event=0x2e/
  l2i_tlb: core/event=0x30/
  # HiSilicon publishes no names for most of its own events. Those without one are named here.
  pop_mis_pred: core/event=0x100d/
  indirect_mis_pred: core/event=0x1010/
  direct_push_mis_pred: core/event=0x1013/
  indirect_push_mis_pred: core/event=0x1016/
  rob_stall_cycle: core/event=0x2004/
  pc_buffer_stall_cycle: core/event=0x2005/
  ptag_stall_cycle_a: core/event=0x2006/
  ptag_stall_cycle_b: core/event=0x2007/
  ptag_stall_cycle_c: core/event=0x2008/
  exe_stall_cycle: { code: core/event=0x7001/, must_count: true }

metrics:
  helper:
    all_slots: width * cpu_cycles
    push_mispredicts: direct_push_mis_pred + indirect_push_mis_pred
    named_mispredicts: indirect_mis_pred + push_mispredicts + pop_mis_pred
    mispredicts: max(br_mis_pred, named_mispredicts)
    flushes: max(ooo_flush_count, nuke_flush_count)
    fetch_slots: max(fetch_bubble, width * empty_fetch_cycles)
    # Estimates of lost cycles: 15 for a hit in the second level, and 100 for a miss.
    itlb_cycles: max(15 * (l2i_tlb - l2i_tlb_refill) + 100 * l2i_tlb_refill, 0)
    icache_cycles: max(15 * (l2i_cache - l2i_cache_refill) + 100 * l2i_cache_refill, 0)
    fetch_cycles: >-
      itlb_cycles + icache_cycles + 5 * br_mis_pred + ooo_flush_cost * ooo_flush_count + 5 * static_flush_count
    memory_cycles: mem_stall_anyload + mem_stall_anystore
    core_cycles: max(exe_stall_cycle - memory_cycles, 0)
    ptag_cycles: ptag_stall_cycle_a + ptag_stall_cycle_b + ptag_stall_cycle_c
    l1_cycles: max(mem_stall_anyload - mem_stall_l1miss, 0)
    l2_cycles: max(mem_stall_l1miss - mem_stall_l2miss, 0)
    all_level_cycles: l1_cycles + l2_cycles + mem_stall_l2miss + mem_stall_anystore

  top-down:
    bad_speculation: { node: Bad Speculation, unit: ratio, formula: (inst_spec - inst_retired) / all_slots }
    branch_mispredicts:
      node: Branch Mispredicts
      parent: Bad Speculation
      of_parent: true
      unit: ratio
      formula: d_ratio(br_mis_pred, br_mis_pred + ooo_flush_count)
      sample: br_mis_pred
    indirect_branch:
      node: Indirect Branch
      parent: Branch Mispredicts
      of_parent: true
      unit: ratio
      formula: d_ratio(indirect_mis_pred, mispredicts)
    push_branch:
      node: Push Branch
      parent: Branch Mispredicts
      of_parent: true
      unit: ratio
      formula: d_ratio(push_mispredicts, mispredicts)
    pop_branch:
      node: Pop Branch
      parent: Branch Mispredicts
      of_parent: true
      unit: ratio
      formula: d_ratio(pop_mis_pred, mispredicts)
    other_branch:
      node: Other Branch
      parent: Branch Mispredicts
      of_parent: true
      unit: ratio
      formula: d_ratio(mispredicts - named_mispredicts, mispredicts)
    machine_clears:
      node: Machine Clears
      parent: Bad Speculation
      of_parent: true
      unit: ratio
      formula: d_ratio(ooo_flush_count, br_mis_pred + ooo_flush_count)
      sample: ooo_flush_count
    nuke_flush:
      node: Nuke Flush
      parent: Machine Clears
      of_parent: true
      unit: ratio
      formula: d_ratio(nuke_flush_count, flushes)
    other_flush:
      node: Other Flush
      parent: Machine Clears
      of_parent: true
      unit: ratio
      formula: d_ratio(flushes - nuke_flush_count, flushes)

    frontend_bound:
      { node: Frontend Bound, unit: ratio, formula: fetch_bubble / all_slots, sample: fetch_bubble }
    fetch_latency_bound:
      node: Fetch Latency Bound
      parent: Frontend Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(width * empty_fetch_cycles, fetch_slots)
    idle_by_itlb_miss:
      node: ITLB Miss
      parent: Fetch Latency Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(itlb_cycles, fetch_cycles)
      sample: l2i_tlb
    idle_by_icache_miss:
      node: ICache Miss
      parent: Fetch Latency Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(icache_cycles, fetch_cycles)
      sample: l2i_cache
    bp_misp_flush:
      node: BP_Misp_Flush
      parent: Fetch Latency Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(5 * br_mis_pred, fetch_cycles)
      sample: br_mis_pred
    ooo_flush:
      node: OoO Flush
      parent: Fetch Latency Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(ooo_flush_cost * ooo_flush_count, fetch_cycles)
      sample: ooo_flush_count
    sp_flush:
      node: Static Predictor Flush
      parent: Fetch Latency Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(5 * static_flush_count, fetch_cycles)
    fetch_bandwidth_bound:
      node: Fetch Bandwidth Bound
      parent: Frontend Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(fetch_slots - width * empty_fetch_cycles, fetch_slots)

    retiring: { node: Retiring, unit: ratio, formula: inst_retired / all_slots, sample: inst_retired }

    backend_bound:
      node: Backend Bound
      unit: ratio
      formula: 1 - (frontend_bound + bad_speculation + retiring)
      sample: exe_stall_cycle
    core_bound:
      node: Core Bound
      parent: Backend Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(core_cycles, core_cycles + memory_cycles)
    memory_bound:
      node: Memory Bound
      parent: Backend Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(memory_cycles, core_cycles + memory_cycles)
      sample: mem_stall_anyload
    l1_bound:
      node: L1 Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_cycles, all_level_cycles)
    l2_bound:
      node: L2 Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_cycles, all_level_cycles)
    mem_bound:
      node: L3 or DRAM Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(mem_stall_l2miss, all_level_cycles)
      sample: mem_stall_l2miss
    store_bound:
      node: Store Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(mem_stall_anystore, all_level_cycles)
      sample: mem_stall_anystore
