# What Zen 4 and Zen 5 have in common.
include: [zen-common, zen3-on, zen4-5-fabric]

events:
  de_no_dispatch_per_slot.no_ops_from_frontend: { code: "core/event=0x1a0,umask=0x01/", must_count: true }
  de_no_dispatch_per_slot.backend_stalls: { code: "core/event=0x1a0,umask=0x1e/", must_count: true }
  de_no_dispatch_per_slot.smt_contention: core/event=0x1a0,umask=0x60/
  de_src_op_disp.all: { code: "core/event=0xaa,umask=0x07/", must_count: true }
  de_src_op_disp.op_cache: core/event=0xaa,umask=0x02/
  de_src_op_disp.x86_decoder: { code: "core/event=0xaa,umask=0x01/", also: de_src_op_disp.decoder }
  ex_no_retire.not_complete: { code: "core/event=0xd6,umask=0x02/", must_count: true }
  ex_no_retire.load_not_complete: { code: "core/event=0xd6,umask=0xa2/", must_count: true }
  ex_ret_ucode_ops: core/event=0x1c2/
  bp_l1_tlb_fetch_hit.all: core/event=0x94,umask=0x07/
  bp_l1_tlb_miss_l2_tlb_miss.all: core/event=0x85,umask=0x0f/

  # These need sliceid=3, which the driver would discard if threadmask were 0.
  l3_xi_sampled_latency.all: l3/event=0xac,umask=0x3f,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.dram_near: l3/event=0xac,umask=0x01,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.dram_far: l3/event=0xac,umask=0x02,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.near_cache: l3/event=0xac,umask=0x04,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.far_cache: l3/event=0xac,umask=0x08,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.ext_near: l3/event=0xac,umask=0x10,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency.ext_far: l3/event=0xac,umask=0x20,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.all: l3/event=0xad,umask=0x3f,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.dram_near: l3/event=0xad,umask=0x01,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.dram_far: l3/event=0xad,umask=0x02,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.near_cache: l3/event=0xad,umask=0x04,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.far_cache: l3/event=0xad,umask=0x08,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.ext_near: l3/event=0xad,umask=0x10,enallcores=1,enallslices=1,sliceid=3,threadmask=3/
  l3_xi_sampled_latency_requests.ext_far: l3/event=0xad,umask=0x20,enallcores=1,enallslices=1,sliceid=3,threadmask=3/

metrics:
  core, top-down:
    retiring:
      topic: Top-down
      title: Retiring
      node: Retiring
      unit: ratio
      sample: ex_ret_ops
      formula: ex_ret_ops / total_dispatch_slots
    bad_speculation:
      topic: Top-down
      title: Bad speculation
      node: Bad Speculation
      unit: ratio
      sample: ex_ret_brn_misp
      formula: (de_src_op_disp.all - ex_ret_ops) / total_dispatch_slots
    frontend_bound:
      topic: Top-down
      title: Frontend bound
      node: Frontend Bound
      unit: ratio
      sample: de_no_dispatch_per_slot.no_ops_from_frontend
      formula: de_no_dispatch_per_slot.no_ops_from_frontend / total_dispatch_slots
    backend_bound:
      topic: Top-down
      title: Backend bound
      node: Backend Bound
      unit: ratio
      sample: de_no_dispatch_per_slot.backend_stalls
      formula: de_no_dispatch_per_slot.backend_stalls / total_dispatch_slots
    smt_contention:
      topic: Top-down
      title: Taken by the core's other thread
      node: SMT Contention
      unit: ratio
      formula: de_no_dispatch_per_slot.smt_contention / total_dispatch_slots

  helper:
    mispredict_part: ex_ret_brn_misp / (ex_ret_brn_misp + pipeline_restarts)
    microcode_part: ex_ret_ucode_ops / ex_ret_ops
    memory_part: ex_no_retire.load_not_complete / ex_no_retire.not_complete

  core:
    macro_ops_dispatched:
      topic: Source of operations
      title: Operations dispatched
      unit: count
      formula: de_src_op_disp.all
    op_cache_share:
      topic: Source of operations
      title: Operations from the op cache
      unit: ratio
      formula: de_src_op_disp.op_cache / de_src_op_disp.all
    decoder_share:
      topic: Source of operations
      title: Operations from the decoder
      unit: ratio
      formula: de_src_op_disp.x86_decoder / de_src_op_disp.all

  l3:
    l3_read_miss_latency:
      topic: L3 miss latency, in nanoseconds
      title: From anywhere
      formula: 10 * l3_xi_sampled_latency.all / l3_xi_sampled_latency_requests.all
    l3_read_miss_latency_for_local_dram:
      topic: L3 miss latency, in nanoseconds
      title: From the node's memory
      formula: 10 * l3_xi_sampled_latency.dram_near / l3_xi_sampled_latency_requests.dram_near
    l3_read_miss_latency_for_remote_dram:
      topic: L3 miss latency, in nanoseconds
      title: From another node's memory
      formula: 10 * l3_xi_sampled_latency.dram_far / l3_xi_sampled_latency_requests.dram_far
    l3_read_miss_latency_for_near_cache:
      topic: L3 miss latency, in nanoseconds
      title: From another CCX of the node
      formula: 10 * l3_xi_sampled_latency.near_cache / l3_xi_sampled_latency_requests.near_cache
    l3_read_miss_latency_for_far_cache:
      topic: L3 miss latency, in nanoseconds
      title: From a cache of another node
      formula: 10 * l3_xi_sampled_latency.far_cache / l3_xi_sampled_latency_requests.far_cache
    l3_read_miss_latency_for_local_extension:
      topic: L3 miss latency, in nanoseconds
      title: From the node's CXL memory
      formula: 10 * l3_xi_sampled_latency.ext_near / l3_xi_sampled_latency_requests.ext_near
    l3_read_miss_latency_for_remote_extension:
      topic: L3 miss latency, in nanoseconds
      title: From another node's CXL memory
      formula: 10 * l3_xi_sampled_latency.ext_far / l3_xi_sampled_latency_requests.ext_far
