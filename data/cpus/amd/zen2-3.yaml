# What Zen 2 and Zen 3 have in common. They count no dispatch slots, so they have no top-down tree.
include: zen-common

pmus:
  df:
    names: amd_df
    counters: 4
    scope: package
    format: { event: "config:0-7,32-35,59-60", umask: "config:8-15" }
    absent: "load its driver: sudo modprobe amd_uncore"

events:
  de_dis_uop_queue_empty_di0: { code: core/event=0xa9/, also: stalled-cycles-frontend }
  ic_fetch_stall.ic_stall_back_pressure: core/event=0x87,umask=0x01/
  de_dis_dispatch_token_stalls1.load_queue_rsrc_stall:
    code: core/event=0xae,umask=0x02/
    also: de_dis_dispatch_token_stalls1.load_queue_token_stall
  de_dis_dispatch_token_stalls1.store_queue_rsrc_stall:
    code: core/event=0xae,umask=0x04/
    also: de_dis_dispatch_token_stalls1.store_queue_token_stall
  bp_l1_tlb_fetch_hit: { code: "core/event=0x94,umask=0xff/", also: bp_l1_tlb_fetch_hit.all }
  bp_l1_tlb_miss_l2_tlb_miss: { code: "core/event=0x85,umask=0xff/", also: bp_l1_tlb_miss_l2_tlb_miss.all }
  l2_request_g1.all_no_prefetch: { code: "core/event=0x60,umask=0xf9/", must_count: true }
  l2_pf_hit_l2: { code: "core/event=0x70,umask=0xff/", also: prefetches_from_l2 }
  l2_pf_miss_l2_hit_l3: { code: "core/event=0x71,umask=0xff/", also: prefetches_from_l3 }
  l2_pf_miss_l2_l3: { code: "core/event=0x72,umask=0xff/", also: prefetches_past_l3 }
  fp_ret_sse_avx_ops.all: { code: "core/event=0x03,umask=0xff/", counters: 2, must_count: true }

  xi_sys_fill_latency: l3/event=0x90/

  # Every channel is counted, in two turns: scaling up from some of them overstates a machine that has few filled.
  dram_channel_data_controller_0: df/event=0x007,umask=0x38/
  dram_channel_data_controller_1: df/event=0x047,umask=0x38/
  dram_channel_data_controller_2: df/event=0x087,umask=0x38/
  dram_channel_data_controller_3: df/event=0x0c7,umask=0x38/
  dram_channel_data_controller_4: df/event=0x107,umask=0x38/
  dram_channel_data_controller_5: df/event=0x147,umask=0x38/
  dram_channel_data_controller_6: df/event=0x187,umask=0x38/
  dram_channel_data_controller_7: df/event=0x1c7,umask=0x38/
  remote_outbound_data_controller_0: df/event=0x7c7,umask=0x02/
  remote_outbound_data_controller_1: df/event=0x807,umask=0x02/
  remote_outbound_data_controller_2: df/event=0x847,umask=0x02/
  remote_outbound_data_controller_3: df/event=0x887,umask=0x02/

metrics:
  helper:
    dram_beats: >-
      dram_channel_data_controller_0 + dram_channel_data_controller_1 + dram_channel_data_controller_2 +
      dram_channel_data_controller_3 + dram_channel_data_controller_4 + dram_channel_data_controller_5 +
      dram_channel_data_controller_6 + dram_channel_data_controller_7
    link_outbound_beats: >-
      remote_outbound_data_controller_0 + remote_outbound_data_controller_1 +
      remote_outbound_data_controller_2 + remote_outbound_data_controller_3

  core, top-down:
    frontend_stall_share:
      topic: Stalls
      title: Cycles with no operation to dispatch
      unit: ratio
      sample: de_dis_uop_queue_empty_di0
      formula: de_dis_uop_queue_empty_di0 / cycles
    backend_stall_share:
      topic: Stalls
      title: Cycles when later stages held up fetching
      unit: ratio
      sample: ic_fetch_stall.ic_stall_back_pressure
      formula: ic_fetch_stall.ic_stall_back_pressure / cycles

  core:
    load_queue_stall_share:
      topic: Stalls
      title: Cycles with the load queue full
      unit: ratio
      formula: de_dis_dispatch_token_stalls1.load_queue_rsrc_stall / cycles
    store_queue_stall_share:
      topic: Stalls
      title: Cycles with the store queue full
      unit: ratio
      formula: de_dis_dispatch_token_stalls1.store_queue_rsrc_stall / cycles

  top-down:
    branch_miss_share:
      title: Branches mispredicted
      unit: ratio
      sample: ex_ret_brn_misp
      formula: branch_misprediction_ratio
    branch_mpki:
      title: Mispredicts per 1000 instructions
      sample: ex_ret_brn_misp
      formula: 1000 * ex_ret_brn_misp / instructions
    l1d_mpki:
      title: L1D misses per 1000 instructions
      sample: l2_request_g1.all_dc
      formula: l2_cache_accesses_from_l1_dc_misses_pti
    l1i_mpki: { title: L1I misses per 1000 instructions, formula: l2_cache_accesses_from_l1_ic_misses_pti }
    l2_mpki:
      title: L2 misses per 1000 instructions
      sample: l2_cache_req_stat.ic_dc_miss_in_l2
      formula: 1000 * l2_cache_req_stat.ic_dc_miss_in_l2 / instructions
    llc_mpki: { title: L3 misses per 1000 instructions, formula: 1000 * demand_fills_past_l3 / instructions }
    dtlb_mpki:
      title: Data page walks per 1000 instructions
      sample: ls_l1_d_tlb_miss.all_l2_miss
      formula: l2_dtlb_misses_pti
    itlb_mpki: { title: Code page walks per 1000 instructions, formula: l2_itlb_misses_pti }

  l3:
    l3_read_miss_latency:
      topic: L3 miss latency
      title: Core clocks a miss
      formula: 16 * xi_sys_fill_latency / xi_ccx_sdp_req1

  df:
    dram_bandwidth:
      topic: DRAM bandwidth
      title: Read and written
      unit: bytes_per_second
      default: true
      formula: 64 * dram_beats / duration_time
      verify: (memory_read_bytes + memory_written_bytes) / duration_time
    cross_socket_outbound_data_bandwidth_for_local_socket:
      topic: Links between sockets (xGMI)
      title: Sent
      unit: bytes_per_second
      formula: 32 * link_outbound_beats / duration_time

  # The fabric does not tell reads from writes here.
  memory:
    ddr_bandwidth: { unit: bytes_per_second, formula: dram_bandwidth }
    ddr_bandwidth_0:
      channel: channel0
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_0 / duration_time
    ddr_bandwidth_1:
      channel: channel1
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_1 / duration_time
    ddr_bandwidth_2:
      channel: channel2
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_2 / duration_time
    ddr_bandwidth_3:
      channel: channel3
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_3 / duration_time
    ddr_bandwidth_4:
      channel: channel4
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_4 / duration_time
    ddr_bandwidth_5:
      channel: channel5
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_5 / duration_time
    ddr_bandwidth_6:
      channel: channel6
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_6 / duration_time
    ddr_bandwidth_7:
      channel: channel7
      unit: bytes_per_second
      formula: 64 * dram_channel_data_controller_7 / duration_time
