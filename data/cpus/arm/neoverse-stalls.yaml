# The deeper levels of the N3 and the V3, which count stalled cycles by cause. One cycle can have two causes, so
# children need not add up to their parent.

include: [neoverse]

events:
  stall_backend_mem: core/event=0x4005/
  stall_frontend_membound: core/event=0x8158/
  stall_frontend_l1i: core/event=0x8159/
  stall_frontend_mem: core/event=0x815b/
  stall_frontend_tlb: core/event=0x815c/
  stall_frontend_cpubound: { code: core/event=0x8160/, must_count: true }
  stall_frontend_flow: core/event=0x8161/
  stall_frontend_flush: { code: core/event=0x8162/, must_count: true }
  stall_backend_membound: { code: core/event=0x8164/, must_count: true }
  stall_backend_l1d: core/event=0x8165/
  stall_backend_tlb: core/event=0x8167/
  stall_backend_st: core/event=0x8168/
  stall_backend_cpubound: core/event=0x816a/
  stall_backend_rename: core/event=0x816d/

metrics:
  helper:
    frontend_refill: stall_frontend_flush / cpu_cycles
    backend_refill: 0
    lacks_refills: 0
    code_cache_stalls: stall_frontend_l1i + stall_frontend_mem
    data_cache_stalls: stall_backend_l1d + stall_backend_mem

  top-down:
    frontend_core_bound:
      node: Fetch Core Bound
      parent: Frontend Bound
      of_parent: true
      unit: ratio
      formula: stall_frontend_cpubound / stall_frontend
    frontend_core_flush_bound:
      node: Fetch Flush
      parent: Fetch Core Bound
      of_parent: true
      unit: ratio
      formula: stall_frontend_flush / stall_frontend_cpubound
      sample: br_mis_pred
    frontend_core_flow_bound:
      node: Fetch Flow
      parent: Fetch Core Bound
      of_parent: true
      unit: ratio
      formula: stall_frontend_flow / stall_frontend_cpubound
    frontend_mem_bound:
      node: Fetch Memory Bound
      parent: Frontend Bound
      of_parent: true
      unit: ratio
      formula: stall_frontend_membound / stall_frontend
    frontend_mem_cache_bound:
      node: ICache Miss
      parent: Fetch Memory Bound
      of_parent: true
      unit: ratio
      formula: code_cache_stalls / stall_frontend_membound
      sample: l1i_cache_refill
    frontend_cache_l1i_bound:
      node: Code from L2
      parent: ICache Miss
      of_parent: true
      unit: ratio
      formula: stall_frontend_l1i / code_cache_stalls
    frontend_cache_l2i_bound:
      node: Code from beyond L2
      parent: ICache Miss
      of_parent: true
      unit: ratio
      formula: stall_frontend_mem / code_cache_stalls
    frontend_mem_tlb_bound:
      node: ITLB Miss
      parent: Fetch Memory Bound
      of_parent: true
      unit: ratio
      formula: stall_frontend_tlb / stall_frontend_membound
      sample: itlb_walk

    backend_core_bound:
      node: Core Bound
      parent: Backend Bound
      of_parent: true
      unit: ratio
      formula: stall_backend_cpubound / stall_backend
      sample: stall_backend_cpubound
    backend_core_rename_bound:
      node: Rename Stall
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: stall_backend_rename / stall_backend_cpubound
    backend_mem_bound:
      node: Memory Bound
      parent: Backend Bound
      of_parent: true
      unit: ratio
      formula: stall_backend_membound / stall_backend
      sample: stall_backend_membound
    backend_mem_cache_bound:
      node: DCache Miss
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: data_cache_stalls / stall_backend_membound
    backend_cache_l1d_bound:
      node: L2 Bound
      parent: DCache Miss
      of_parent: true
      unit: ratio
      formula: stall_backend_l1d / data_cache_stalls
    backend_cache_l2d_bound:
      node: L3 or DRAM Bound
      parent: DCache Miss
      of_parent: true
      unit: ratio
      formula: stall_backend_mem / data_cache_stalls
      sample: stall_backend_mem
    backend_mem_tlb_bound:
      node: DTLB
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: stall_backend_tlb / stall_backend_membound
      sample: dtlb_walk
    backend_mem_store_bound:
      node: Store Bound
      parent: Memory Bound
      of_parent: true
      unit: ratio
      formula: stall_backend_st / stall_backend_membound
      sample: stall_backend_st
