# What Zen 2 to Zen 5 have in common. Events and metrics go by the names of perf's latest table that has them,
# and by its earlier names under `also`. Each generation defines the other events that these formulas name.

pmus:
  core:
    counters: 6
    format: { event: "config:0-7,32-35", umask: "config:8-15", edge: "config:18", inv: "config:23", cmask: "config:24-31" }
  umc:
    names: amd_umc_*
    counters: 4
    scope: package
    format: { event: "config:0-7", rdwrmask: "config:8-9" }
    absent: "load its driver, which needs Linux 6.7: sudo modprobe amd_uncore"

events:
  ls_not_halted_cyc: { code: core/event=0x76/, also: "cycles, cpu-cycles", must_count: true }
  ex_ret_instr: { code: core/event=0xc0/, also: instructions, must_count: true }
  ex_ret_ops: { code: core/event=0xc1/, also: "ex_ret_cops, uops_retired", must_count: true }
  ex_ret_brn: { code: core/event=0xc2/, also: "branches, branch-instructions", must_count: true }
  ex_ret_brn_misp: { code: core/event=0xc3/, also: branch-misses, must_count: true }
  ex_ret_brn_tkn: { code: core/event=0xc4/, must_count: true }
  ex_ret_brn_ind_misp: core/event=0xca/
  ex_ret_near_ret_mispred: core/event=0xc9/
  ex_div_busy: core/event=0xd3/
  ls_dispatch.all: { code: "core/event=0x29,umask=0x07/", also: "all_dc_accesses, all_data_cache_accesses", must_count: true }
  ls_locks.bus_lock: core/event=0x25,umask=0x01/
  ls_l1_d_tlb_miss.all: { code: "core/event=0x45,umask=0xff/", also: l1_dtlb_misses }
  ls_l1_d_tlb_miss.all_l2_miss: { code: "core/event=0x45,umask=0xf0/", also: l2_dtlb_misses }
  bp_l1_tlb_miss_l2_tlb_hit: { code: core/event=0x84/, also: bp_l1_tlb_miss_l2_hit }
  l2_request_g1.cacheable_ic_read: { code: "core/event=0x60,umask=0x10/", also: l2_cache_accesses_from_ic_misses }
  l2_cache_req_stat.ic_access_in_l2: core/event=0x64,umask=0x07/
  l2_cache_req_stat.ic_fill_miss: { code: "core/event=0x64,umask=0x01/", also: l2_cache_misses_from_ic_miss }
  l2_cache_req_stat.ls_rd_blk_c: { code: "core/event=0x64,umask=0x08/", also: l2_cache_misses_from_dc_misses, must_count: true }
  l2_cache_req_stat.ic_dc_hit_in_l2: core/event=0x64,umask=0xf6/
  l2_cache_req_stat.ic_dc_miss_in_l2: { code: "core/event=0x64,umask=0x09/", must_count: true }
  ls_dmnd_fills_from_sys.local_l2:
    code: core/event=0x43,umask=0x01/
    also: ls_dmnd_fills_from_sys.lcl_l2, ls_refills_from_sys.ls_mabresp_lcl_l2
  ls_dmnd_fills_from_sys.local_ccx:
    code: core/event=0x43,umask=0x02/
    also: ls_dmnd_fills_from_sys.int_cache, ls_refills_from_sys.ls_mabresp_lcl_cache
  ls_dmnd_fills_from_sys.dram_io_near:
    code: core/event=0x43,umask=0x08/
    also: ls_dmnd_fills_from_sys.mem_io_local, ls_refills_from_sys.ls_mabresp_lcl_dram
  ls_dmnd_fills_from_sys.far_cache:
    code: core/event=0x43,umask=0x10/
    also: ls_dmnd_fills_from_sys.ext_cache_remote, ls_refills_from_sys.ls_mabresp_rmt_cache
  ls_dmnd_fills_from_sys.dram_io_far:
    code: core/event=0x43,umask=0x40/
    also: ls_dmnd_fills_from_sys.mem_io_remote, ls_refills_from_sys.ls_mabresp_rmt_dram
  # A cycle may retire more operations than one counter can add, so the kernel joins two.
  fp_ret_sse_avx_ops.mac_flops: { code: "core/event=0x03,umask=0x08/", counters: 2 }
  fp_ret_sse_avx_ops.div_flops: { code: "core/event=0x03,umask=0x04/", counters: 2 }

  # With no masks given, the driver counts every slice and thread.
  l3_lookup_state.all_coherent_accesses_to_l3:
    code: l3/event=0x04,umask=0xff/
    also: l3_lookup_state.all_l3_req_typs, l3_accesses, l3_cache_accesses
  l3_lookup_state.l3_miss: { code: "l3/event=0x04,umask=0x01/", also: l3_misses }

  umc_mem_clk: umc/event=0x00/
  umc_act_cmd.all: umc/event=0x05/
  umc_pchg_cmd.all: umc/event=0x06/
  umc_cas_cmd.all: umc/event=0x0a/
  umc_cas_cmd.rd: umc/event=0x0a,rdwrmask=1/
  umc_cas_cmd.wr: umc/event=0x0a,rdwrmask=2/
  umc_data_slot_clks.all: umc/event=0x14/

metrics:
  helper:
    all_l2_cache_accesses: l2_request_g1.all_no_prefetch + prefetches_from_l2 + prefetches_from_l3 + prefetches_past_l3
    all_l2_cache_hits: l2_cache_req_stat.ic_dc_hit_in_l2 + prefetches_from_l2
    all_l2_cache_misses: l2_cache_req_stat.ic_dc_miss_in_l2 + prefetches_from_l3 + prefetches_past_l3
    l1_itlb_misses: bp_l1_tlb_miss_l2_tlb_hit + bp_l1_tlb_miss_l2_tlb_miss.all
    l2_data_accesses: l2_cache_req_stat.dc_hit_in_l2 + l2_cache_req_stat.ls_rd_blk_c
    demand_fills_past_l3: ls_dmnd_fills_from_sys.dram_io_near + ls_dmnd_fills_from_sys.dram_io_far + ls_dmnd_fills_from_sys.far_cache

  core, top-down:
    cycle_count: { topic: Speed, title: Cycles, unit: count, formula: cycles }
    instruction_count: { topic: Speed, title: Instructions, unit: count, formula: instructions, verify: instructions }
    ipc: { topic: Speed, title: Instructions a cycle, default: true, formula: instructions / cycles }

  core:
    cpi: { topic: Speed, title: Cycles an instruction, formula: cycles / instructions }
    macro_ops_retired: { topic: Speed, title: Operations retired, unit: count, formula: ex_ret_ops }
    utilization:
      topic: Speed
      title: Utilisation
      meaning: The share of the time that the CPU was not halted.
      unit: ratio
      most: 1.01 # the two clocks are read one after the other
      default: true
      whole_cpus: true # a task's tsc stands still while it sleeps
      formula: mperf / tsc
    effective_frequency:
      topic: Speed
      title: Effective frequency
      meaning: The mean clock while the CPU was not halted.
      unit: hertz
      default: true
      formula: aperf / mperf * tsc / time_enabled(tsc)

    branches_pti:
      topic: Branches
      title: Branches per 1000 instructions
      formula: 1000 * ex_ret_brn / instructions
      verify: 1000 * branches / instructions
    taken_branch_ratio:
      topic: Branches
      title: Branches taken
      unit: ratio
      formula: ex_ret_brn_tkn / ex_ret_brn
      verify: taken_branches / branches
    branch_misprediction_ratio:
      topic: Branches
      title: Branches mispredicted
      unit: ratio
      default: true
      formula: ex_ret_brn_misp / ex_ret_brn
    indirect_branch_mispredictions_pti:
      topic: Branches
      title: Mispredicted indirect branches per 1000 instructions
      formula: 1000 * ex_ret_brn_ind_misp / instructions
    return_mispredictions_pti:
      topic: Branches
      title: Mispredicted returns per 1000 instructions
      formula: 1000 * ex_ret_near_ret_mispred / instructions

    ic_fetch_miss_ratio:
      topic: L1 caches
      title: Instruction fetches that miss L1
      unit: ratio
      formula: instruction_fetch_misses / instruction_fetches
    l2_cache_accesses_from_l1_ic_misses_pti:
      topic: L1 caches
      title: L1I misses per 1000 instructions
      formula: 1000 * l2_request_g1.cacheable_ic_read / instructions
    all_data_cache_accesses_pti:
      topic: L1 caches
      title: Loads and stores per 1000 instructions
      formula: 1000 * ls_dispatch.all / instructions
      verify: 1000 * (loads + stores) / instructions
    l2_cache_accesses_from_l1_dc_misses_pti:
      topic: L1 caches
      title: L1D misses per 1000 instructions
      formula: 1000 * l2_request_g1.all_dc / instructions
    bus_locks:
      topic: L1 caches
      title: Bus locks
      meaning: Atomic operations that straddle two lines or touch uncached memory. Each stalls every core.
      unit: count
      formula: ls_locks.bus_lock

    all_l2_cache_accesses_pti:
      topic: L2 cache
      title: L2 accesses per 1000 instructions
      formula: 1000 * all_l2_cache_accesses / instructions
    all_l2_cache_hits_pti:
      topic: L2 cache
      title: L2 hits per 1000 instructions
      formula: 1000 * all_l2_cache_hits / instructions
    all_l2_cache_misses_pti:
      topic: L2 cache
      title: L2 misses per 1000 instructions
      formula: 1000 * all_l2_cache_misses / instructions
    l2_cache_misses_from_l1_ic_miss_pti:
      topic: L2 cache
      title: L2 code misses per 1000 instructions
      formula: 1000 * l2_cache_req_stat.ic_fill_miss / instructions
    l2_cache_misses_from_l1_dc_miss_pti:
      topic: L2 cache
      title: L2 data misses per 1000 instructions
      default: true
      formula: 1000 * l2_cache_req_stat.ls_rd_blk_c / instructions

    l1_itlb_misses_pti:
      topic: TLBs
      title: L1 ITLB misses per 1000 instructions
      formula: 1000 * l1_itlb_misses / instructions
    l2_itlb_misses_pti:
      topic: TLBs
      title: L2 ITLB misses per 1000 instructions
      formula: 1000 * bp_l1_tlb_miss_l2_tlb_miss.all / instructions
    l1_dtlb_misses_pti:
      topic: TLBs
      title: L1 DTLB misses per 1000 instructions
      formula: 1000 * ls_l1_d_tlb_miss.all / instructions
    l2_dtlb_misses_pti:
      topic: TLBs
      title: L2 DTLB misses per 1000 instructions
      formula: 1000 * ls_l1_d_tlb_miss.all_l2_miss / instructions

    l1_demand_data_cache_fills_from_local_l2_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From the core's L2
      formula: 1000 * ls_dmnd_fills_from_sys.local_l2 / instructions
    l1_demand_data_cache_fills_from_same_ccx_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From a cache of the core's CCX
      formula: 1000 * ls_dmnd_fills_from_sys.local_ccx / instructions
    l1_demand_data_cache_fills_from_far_cache_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From a cache of another node
      formula: 1000 * ls_dmnd_fills_from_sys.far_cache / instructions
    l1_demand_data_cache_fills_from_near_memory_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From the node's memory
      formula: 1000 * ls_dmnd_fills_from_sys.dram_io_near / instructions
    l1_demand_data_cache_fills_from_far_memory_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From another node's memory
      formula: 1000 * ls_dmnd_fills_from_sys.dram_io_far / instructions

    flops:
      topic: Floating point
      title: Floating-point operations
      meaning: Of SSE and AVX, in any precision. A multiply-add counts as two, and x87 code not at all.
      unit: per_second
      formula: fp_ret_sse_avx_ops.all / duration_time
      verify: flops / duration_time
    flops_per_cycle:
      topic: Floating point
      title: Floating-point operations a cycle
      formula: fp_ret_sse_avx_ops.all / cycles
    multiply_add_flops:
      topic: Floating point
      title: Operations in multiply-adds
      unit: per_second
      formula: fp_ret_sse_avx_ops.mac_flops / duration_time
      verify: multiply_add_flops / duration_time
    divide_flops:
      topic: Floating point
      title: Divisions and square roots
      unit: per_second
      formula: fp_ret_sse_avx_ops.div_flops / duration_time

    integer_divider_busy:
      topic: Stalls
      title: Cycles with the integer divider busy
      unit: ratio
      formula: ex_div_busy / cycles

  l3:
    l3_cache_accesses:
      topic: L3 cache
      title: L3 accesses
      unit: count
      default: true
      formula: l3_lookup_state.all_coherent_accesses_to_l3
    l3_misses: { topic: L3 cache, title: L3 misses, unit: count, formula: l3_lookup_state.l3_miss }
    l3_miss_ratio:
      topic: L3 cache
      title: Accesses that miss L3
      unit: ratio
      default: true
      formula: l3_misses / l3_cache_accesses

  umc:
    umc_mem_bandwidth:
      topic: DRAM bandwidth
      title: Read and written
      unit: bytes_per_second
      formula: 64 * umc_cas_cmd.all / duration_time
    umc_mem_read_bandwidth:
      topic: DRAM bandwidth
      title: Read
      unit: bytes_per_second
      formula: 64 * umc_cas_cmd.rd / duration_time
      verify: memory_read_bytes / duration_time
    umc_mem_write_bandwidth:
      topic: DRAM bandwidth
      title: Written
      unit: bytes_per_second
      formula: 64 * umc_cas_cmd.wr / duration_time
      verify: memory_written_bytes / duration_time
    umc_data_bus_utilization:
      topic: DRAM bandwidth
      title: Data bus in use
      unit: ratio
      formula: umc_data_slot_clks.all / 2 / umc_mem_clk
    umc_cas_cmd_read_ratio:
      topic: DRAM commands
      title: Reads among transfers
      unit: ratio
      formula: umc_cas_cmd.rd / umc_cas_cmd.all
    umc_cas_cmd_write_ratio:
      topic: DRAM commands
      title: Writes among transfers
      unit: ratio
      formula: umc_cas_cmd.wr / umc_cas_cmd.all
    umc_cas_cmd_rate:
      topic: DRAM commands
      title: Transfers per 1000 memory clocks
      formula: 1000 * umc_cas_cmd.all / umc_mem_clk
    umc_activate_cmd_rate:
      topic: DRAM commands
      title: Rows opened per 1000 memory clocks
      formula: 1000 * umc_act_cmd.all / umc_mem_clk
    umc_precharge_cmd_rate:
      topic: DRAM commands
      title: Rows closed per 1000 memory clocks
      formula: 1000 * umc_pchg_cmd.all / umc_mem_clk

  memory:
    l1d_miss_share: { unit: ratio, formula: l2_request_g1.all_dc / ls_dispatch.all }
    l1d_mpki: l2_cache_accesses_from_l1_dc_misses_pti
    l1d_bandwidth: { unit: bytes_per_second, formula: 64 * ls_dispatch.all / duration_time }
    l1i_miss_share: { unit: ratio, formula: ic_fetch_miss_ratio }
    l1i_mpki: 1000 * instruction_fetch_misses / instructions
    l1i_bandwidth: { unit: bytes_per_second, formula: 64 * instruction_fetches / duration_time }
    l2d_miss_share: { unit: ratio, formula: l2_cache_req_stat.ls_rd_blk_c / l2_data_accesses }
    l2d_mpki: l2_cache_misses_from_l1_dc_miss_pti
    l2d_bandwidth: { unit: bytes_per_second, formula: 64 * l2_data_accesses / duration_time }
    l2i_miss_share: { unit: ratio, formula: l2_cache_req_stat.ic_fill_miss / l2_cache_req_stat.ic_access_in_l2 }
    l2i_mpki: l2_cache_misses_from_l1_ic_miss_pti
    l2i_bandwidth: { unit: bytes_per_second, formula: 64 * l2_cache_req_stat.ic_access_in_l2 / duration_time }
    llc_miss_share:
      unit: ratio
      formula: demand_fills_past_l3 / (demand_fills_past_l3 + ls_dmnd_fills_from_sys.local_ccx)
    llc_mpki:
      formula: 1000 * demand_fills_past_l3 / instructions
      # The prefetcher brings in most of a stream.
      sample: ls_dmnd_fills_from_sys.dram_io_near, ls_dmnd_fills_from_sys.dram_io_far, prefetches_past_l3
    l3_miss_share: { unit: ratio, formula: l3_miss_ratio }
    l3_bandwidth: { unit: bytes_per_second, formula: 64 * l3_cache_accesses / duration_time }
    l1_dtlb_miss_share: { unit: ratio, formula: ls_l1_d_tlb_miss.all / ls_dispatch.all }
    l1_dtlb_mpki: l1_dtlb_misses_pti
    l1_itlb_miss_share: { unit: ratio, formula: l1_itlb_misses / (l1_itlb_misses + bp_l1_tlb_fetch_hit.all) }
    l1_itlb_mpki: l1_itlb_misses_pti
    l2_dtlb_miss_share: { unit: ratio, formula: ls_l1_d_tlb_miss.all_l2_miss / ls_l1_d_tlb_miss.all }
    l2_dtlb_mpki: l2_dtlb_misses_pti
    l2_itlb_miss_share: { unit: ratio, formula: bp_l1_tlb_miss_l2_tlb_miss.all / l1_itlb_misses }
    l2_itlb_mpki: l2_itlb_misses_pti
    data_bandwidth: { unit: bytes_per_second, formula: 64 * l2_request_g1.all_dc / duration_time }
    instruction_bandwidth: { unit: bytes_per_second, formula: 64 * l2_request_g1.cacheable_ic_read / duration_time }

  roofline:
    flop_total:
      title: Floating-point operations
      unit: count
      formula: fp_ret_sse_avx_ops.all
      part_of: flops
      sample: fp_ret_sse_avx_ops.all
    dram_bytes_on_demand:
      title: Read from DRAM on demand
      unit: bytes
      formula: 64 * ls_dmnd_fills_from_sys.dram_io_near
      part_of: dram_bytes
      sample: ls_dmnd_fills_from_sys.dram_io_near
    dram_bytes_prefetched:
      title: Prefetched past L3
      unit: bytes
      formula: 64 * prefetches_past_l3
      part_of: dram_bytes
      sample: prefetches_past_l3
