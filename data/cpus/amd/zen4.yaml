title: AMD Zen 4
checked: counts
include: zen4-5

events:
  cycles_with_no_fetch: core/event=0x1a0,umask=0x01,cmask=6/
  resyncs_or_nc_redirects: { code: core/event=0x96/, also: pipeline_restarts }
  l2_request_g1.all_dc: { code: "core/event=0x60,umask=0xe8/", must_count: true }
  l2_request_g1.all_no_prefetch: { code: "core/event=0x60,umask=0xf9/", must_count: true }
  l2_pf_hit_l2.all: { code: "core/event=0x70,umask=0xff/", also: prefetches_from_l2 }
  l2_pf_miss_l2_hit_l3.all: { code: "core/event=0x71,umask=0xff/", also: prefetches_from_l3 }
  l2_pf_miss_l2_l3.all: { code: "core/event=0x72,umask=0xff/", also: prefetches_past_l3 }
  fp_ret_sse_avx_ops.all: { code: "core/event=0x03,umask=0x1f/", counters: 2, must_count: true }

  local_socket_outbound_data_beats_link0: df/event=0xb5f,umask=0xf3e/
  local_socket_outbound_data_beats_link1: df/event=0xb9f,umask=0xf3e/
  local_socket_outbound_data_beats_link2: df/event=0xbdf,umask=0xf3e/
  local_socket_outbound_data_beats_link3: df/event=0xc1f,umask=0xf3e/
  local_socket_outbound_data_beats_link4: df/event=0xc5f,umask=0xf3e/
  local_socket_outbound_data_beats_link5: df/event=0xc9f,umask=0xf3e/
  local_socket_outbound_data_beats_link6: df/event=0xcdf,umask=0xf3e/
  local_socket_outbound_data_beats_link7: df/event=0xd1f,umask=0xf3e/

metrics:
  helper:
    total_dispatch_slots: 6 * cycles
    local_dma_read_beats: >-
      local_socket_upstream_read_data_beats_io_0 + local_socket_upstream_read_data_beats_io_1 +
      local_socket_upstream_read_data_beats_io_2 + local_socket_upstream_read_data_beats_io_3
    local_dma_write_beats: >-
      local_socket_upstream_write_data_beats_io_0 + local_socket_upstream_write_data_beats_io_1 +
      local_socket_upstream_write_data_beats_io_2 + local_socket_upstream_write_data_beats_io_3
    remote_dma_read_beats: >-
      remote_socket_upstream_read_data_beats_io_0 + remote_socket_upstream_read_data_beats_io_1 +
      remote_socket_upstream_read_data_beats_io_2 + remote_socket_upstream_read_data_beats_io_3
    remote_dma_write_beats: >-
      remote_socket_upstream_write_data_beats_io_0 + remote_socket_upstream_write_data_beats_io_1 +
      remote_socket_upstream_write_data_beats_io_2 + remote_socket_upstream_write_data_beats_io_3
    link_outbound_beats: >-
      local_socket_outbound_data_beats_link0 + local_socket_outbound_data_beats_link1 +
      local_socket_outbound_data_beats_link2 + local_socket_outbound_data_beats_link3 +
      local_socket_outbound_data_beats_link4 + local_socket_outbound_data_beats_link5 +
      local_socket_outbound_data_beats_link6 + local_socket_outbound_data_beats_link7

  core, top-down:
    retiring_fastpath:
      topic: Top-down
      title: "Retiring: fast path"
      node: Fast Path
      parent: Retiring
      unit: ratio
      formula: retiring * (1 - microcode_part)
    retiring_microcode:
      topic: Top-down
      title: "Retiring: microcode"
      node: Microcode
      parent: Retiring
      unit: ratio
      sample: ex_ret_ucode_ops
      formula: ex_ret_ucode_ops / total_dispatch_slots
    bad_speculation_mispredicts:
      topic: Top-down
      title: "Bad speculation: mispredicts"
      node: Branch Mispredicts
      parent: Bad Speculation
      unit: ratio
      formula: bad_speculation * mispredict_part
    bad_speculation_pipeline_restarts:
      topic: Top-down
      title: "Bad speculation: restarts"
      node: Machine Clears
      parent: Bad Speculation
      unit: ratio
      sample: pipeline_restarts
      formula: bad_speculation * (1 - mispredict_part)
    frontend_bound_latency:
      topic: Top-down
      title: "Frontend bound: latency"
      node: Fetch Latency Bound
      parent: Frontend Bound
      unit: ratio
      sample: cycles_with_no_fetch
      formula: cycles_with_no_fetch / cycles
    frontend_bound_bandwidth:
      topic: Top-down
      title: "Frontend bound: bandwidth"
      node: Fetch Bandwidth Bound
      parent: Frontend Bound
      unit: ratio
      formula: frontend_bound - frontend_bound_latency
    backend_bound_memory:
      topic: Top-down
      title: "Backend bound: memory"
      node: Memory Bound
      parent: Backend Bound
      unit: ratio
      sample: ex_no_retire.load_not_complete
      formula: backend_bound * memory_part
    backend_bound_cpu:
      topic: Top-down
      title: "Backend bound: core"
      node: Core Bound
      parent: Backend Bound
      unit: ratio
      formula: backend_bound * (1 - memory_part)
