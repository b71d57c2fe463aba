title: AMD Zen 5
checked: counts
include: zen4-5

events:
  cycles_with_no_fetch: core/event=0x1a0,umask=0x01,cmask=8/
  bp_redirects.resync: { code: "core/event=0x9f,umask=0x01/", also: pipeline_restarts }
  l2_request_g1.all_dc: { code: "core/event=0x60,umask=0xe0/", must_count: true }
  l2_request_g1.all_no_prefetch: { code: "core/event=0x60,umask=0xf1/", must_count: true }
  l2_pf_hit_l2.l2_hwpf: { code: "core/event=0x70,umask=0x1f/", also: prefetches_from_l2 }
  l2_pf_miss_l2_hit_l3.l2_hwpf: { code: "core/event=0x71,umask=0x1f/", also: prefetches_from_l3 }
  l2_pf_miss_l2_l3.l2_hwpf: { code: "core/event=0x72,umask=0x1f/", also: prefetches_past_l3 }
  # The mask's top three bits now choose one type of operand, so the masks of earlier generations are wrong here.
  # Its low four still choose the operations, and perf's events for the types leave them out.
  fp_ret_sse_avx_ops.all: { code: "core/event=0x03,umask=0x0f/", counters: 2, must_count: true }
  flops_scalar_single: { code: "core/event=0x03,umask=0x4f/", counters: 2 }
  flops_packed_single: { code: "core/event=0x03,umask=0x6f/", counters: 2 }
  flops_scalar_double: { code: "core/event=0x03,umask=0x8f/", counters: 2 }
  flops_packed_double: { code: "core/event=0x03,umask=0xaf/", counters: 2 }

  local_socket_upstream_read_data_beats_io_4: df/event=0x91f,umask=0x7fe/
  local_socket_upstream_read_data_beats_io_5: df/event=0x95f,umask=0x7fe/
  local_socket_upstream_read_data_beats_io_6: df/event=0x99f,umask=0x7fe/
  local_socket_upstream_read_data_beats_io_7: df/event=0x9df,umask=0x7fe/
  local_socket_upstream_write_data_beats_io_4: df/event=0x91f,umask=0x7ff/
  local_socket_upstream_write_data_beats_io_5: df/event=0x95f,umask=0x7ff/
  local_socket_upstream_write_data_beats_io_6: df/event=0x99f,umask=0x7ff/
  local_socket_upstream_write_data_beats_io_7: df/event=0x9df,umask=0x7ff/
  remote_socket_upstream_read_data_beats_io_4: df/event=0x91f,umask=0xbfe/
  remote_socket_upstream_read_data_beats_io_5: df/event=0x95f,umask=0xbfe/
  remote_socket_upstream_read_data_beats_io_6: df/event=0x99f,umask=0xbfe/
  remote_socket_upstream_read_data_beats_io_7: df/event=0x9df,umask=0xbfe/
  remote_socket_upstream_write_data_beats_io_4: df/event=0x91f,umask=0xbff/
  remote_socket_upstream_write_data_beats_io_5: df/event=0x95f,umask=0xbff/
  remote_socket_upstream_write_data_beats_io_6: df/event=0x99f,umask=0xbff/
  remote_socket_upstream_write_data_beats_io_7: df/event=0x9df,umask=0xbff/

  local_socket_outbound_data_beats_link_0: df/event=0xd5f,umask=0xf3e/
  local_socket_outbound_data_beats_link_1: df/event=0xd9f,umask=0xf3e/
  local_socket_outbound_data_beats_link_2: df/event=0xddf,umask=0xf3e/
  local_socket_outbound_data_beats_link_3: df/event=0xe1f,umask=0xf3e/
  local_socket_outbound_data_beats_link_4: df/event=0xe5f,umask=0xf3e/
  local_socket_outbound_data_beats_link_5: df/event=0xe9f,umask=0xf3e/
  local_socket_inbound_data_beats_link_0: df/event=0xd5f,umask=0xf3f/
  local_socket_inbound_data_beats_link_1: df/event=0xd9f,umask=0xf3f/
  local_socket_inbound_data_beats_link_2: df/event=0xddf,umask=0xf3f/
  local_socket_inbound_data_beats_link_3: df/event=0xe1f,umask=0xf3f/
  local_socket_inbound_data_beats_link_4: df/event=0xe5f,umask=0xf3f/
  local_socket_inbound_data_beats_link_5: df/event=0xe9f,umask=0xf3f/

metrics:
  helper:
    total_dispatch_slots: 8 * cycles
    local_dma_read_beats: >-
      local_socket_upstream_read_data_beats_io_0 + local_socket_upstream_read_data_beats_io_1 +
      local_socket_upstream_read_data_beats_io_2 + local_socket_upstream_read_data_beats_io_3 +
      local_socket_upstream_read_data_beats_io_4 + local_socket_upstream_read_data_beats_io_5 +
      local_socket_upstream_read_data_beats_io_6 + local_socket_upstream_read_data_beats_io_7
    local_dma_write_beats: >-
      local_socket_upstream_write_data_beats_io_0 + local_socket_upstream_write_data_beats_io_1 +
      local_socket_upstream_write_data_beats_io_2 + local_socket_upstream_write_data_beats_io_3 +
      local_socket_upstream_write_data_beats_io_4 + local_socket_upstream_write_data_beats_io_5 +
      local_socket_upstream_write_data_beats_io_6 + local_socket_upstream_write_data_beats_io_7
    remote_dma_read_beats: >-
      remote_socket_upstream_read_data_beats_io_0 + remote_socket_upstream_read_data_beats_io_1 +
      remote_socket_upstream_read_data_beats_io_2 + remote_socket_upstream_read_data_beats_io_3 +
      remote_socket_upstream_read_data_beats_io_4 + remote_socket_upstream_read_data_beats_io_5 +
      remote_socket_upstream_read_data_beats_io_6 + remote_socket_upstream_read_data_beats_io_7
    remote_dma_write_beats: >-
      remote_socket_upstream_write_data_beats_io_0 + remote_socket_upstream_write_data_beats_io_1 +
      remote_socket_upstream_write_data_beats_io_2 + remote_socket_upstream_write_data_beats_io_3 +
      remote_socket_upstream_write_data_beats_io_4 + remote_socket_upstream_write_data_beats_io_5 +
      remote_socket_upstream_write_data_beats_io_6 + remote_socket_upstream_write_data_beats_io_7
    link_outbound_beats: >-
      local_socket_outbound_data_beats_link_0 + local_socket_outbound_data_beats_link_1 +
      local_socket_outbound_data_beats_link_2 + local_socket_outbound_data_beats_link_3 +
      local_socket_outbound_data_beats_link_4 + local_socket_outbound_data_beats_link_5
    link_inbound_beats: >-
      local_socket_inbound_data_beats_link_0 + local_socket_inbound_data_beats_link_1 +
      local_socket_inbound_data_beats_link_2 + local_socket_inbound_data_beats_link_3 +
      local_socket_inbound_data_beats_link_4 + local_socket_inbound_data_beats_link_5

  core, top-down:
    retiring_from_fastpath:
      topic: Top-down
      title: "Retiring: fast path"
      node: Fast Path
      parent: Retiring
      unit: ratio
      formula: retiring * (1 - microcode_part)
    retiring_from_microcode:
      topic: Top-down
      title: "Retiring: microcode"
      node: Microcode
      parent: Retiring
      unit: ratio
      sample: ex_ret_ucode_ops
      formula: ex_ret_ucode_ops / total_dispatch_slots
    bad_speculation_from_mispredicts:
      topic: Top-down
      title: "Bad speculation: mispredicts"
      node: Branch Mispredicts
      parent: Bad Speculation
      unit: ratio
      formula: bad_speculation * mispredict_part
    bad_speculation_from_pipeline_restarts:
      topic: Top-down
      title: "Bad speculation: restarts"
      node: Machine Clears
      parent: Bad Speculation
      unit: ratio
      sample: pipeline_restarts
      formula: bad_speculation * (1 - mispredict_part)
    frontend_bound_by_latency:
      topic: Top-down
      title: "Frontend bound: latency"
      node: Fetch Latency Bound
      parent: Frontend Bound
      unit: ratio
      sample: cycles_with_no_fetch
      formula: cycles_with_no_fetch / cycles
    frontend_bound_by_bandwidth:
      topic: Top-down
      title: "Frontend bound: bandwidth"
      node: Fetch Bandwidth Bound
      parent: Frontend Bound
      unit: ratio
      formula: frontend_bound - frontend_bound_by_latency
    backend_bound_by_memory:
      topic: Top-down
      title: "Backend bound: memory"
      node: Memory Bound
      parent: Backend Bound
      unit: ratio
      sample: ex_no_retire.load_not_complete
      formula: backend_bound * memory_part
    backend_bound_by_cpu:
      topic: Top-down
      title: "Backend bound: core"
      node: Core Bound
      parent: Backend Bound
      unit: ratio
      formula: backend_bound * (1 - memory_part)

  core:
    branch_misprediction_rate:
      topic: Branches
      title: Mispredicts a branch
      most: 1
      formula: branch_misprediction_ratio
    single_precision_flops:
      topic: Floating point
      title: Operations in single precision
      unit: per_second
      formula: (flops_scalar_single + flops_packed_single) / duration_time
      verify: single_flops / duration_time
    double_precision_flops:
      topic: Floating point
      title: Operations in double precision
      unit: per_second
      formula: (flops_scalar_double + flops_packed_double) / duration_time
      verify: double_flops / duration_time

  df:
    cross_socket_inbound_data_bandwidth_for_local_socket:
      topic: Links between sockets (xGMI)
      title: Received
      unit: bytes_per_second
      formula: 64 * link_inbound_beats / duration_time
