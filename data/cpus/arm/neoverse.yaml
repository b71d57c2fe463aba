# What the cores after the N1 share: level 1 of the tree, and SVE. Each core defines these helpers:
#
#   width            slots a cycle
#   frontend_refill  the share of slots that the front end's stalls owe to bad speculation
#   backend_refill   likewise for the back end

include: [memory-neoverse, armv8]

events:
  op_retired: { code: core/event=0x3a/, must_count: true }
  op_spec: { code: core/event=0x3b/, must_count: true }
  stall_slot_backend: { code: core/event=0x3d/, must_count: true }
  stall_slot_frontend: { code: core/event=0x3e/, must_count: true }
  stall_slot: { code: core/event=0x3f/, must_count: true }
  sve_inst_spec: core/event=0x8006/
  fp_scale_ops_spec: core/event=0x80c0/
  fp_fixed_ops_spec: { code: core/event=0x80c1/, must_count: true }

metrics:
  helper:
    all_slots: width * cpu_cycles
    false_stalls: 0
    issuing: 1 - (stall_slot - false_stalls) / all_slots
    # Counts from elsewhere often lack the mispredicts. The stalls then stay whole, and are marked.
    mispredicts_per_cycle: br_mis_pred / cpu_cycles if has_event(br_mis_pred) else 0
    lacks_refills: not has_event(br_mis_pred)
    # Scalable operations are counted for each 128 bits of a vector.
    vector_granules: 1
    flop_count: fp_fixed_ops_spec + vector_granules * fp_scale_ops_spec

  top-down:
    bad_speculation:
      node: Bad Speculation
      unit: ratio
      formula: issuing * (1 - op_retired / op_spec) + frontend_refill + backend_refill
      approximate: lacks_refills
      sample: br_mis_pred
    frontend_bound:
      node: Frontend Bound
      unit: ratio
      formula: (stall_slot_frontend - false_stalls) / all_slots - frontend_refill
      approximate: lacks_refills
      sample: stall_slot_frontend
    retiring: { node: Retiring, unit: ratio, formula: issuing * op_retired / op_spec, sample: inst_retired }
    backend_bound:
      node: Backend Bound
      unit: ratio
      formula: stall_slot_backend / all_slots - backend_refill
      approximate: lacks_refills
      sample: stall_slot_backend

  core:
    sve_share: { title: SVE, topic: Instruction mix, unit: ratio, formula: sve_inst_spec / inst_spec }
    flops:
      title: Floating-point operations
      meaning: Those on wrong paths count too, and so do the lanes that a predicate switches off.
      topic: Floating point
      unit: per_second
      formula: flop_count / duration_time
      verify: flops / duration_time
    flops_per_cycle:
      { title: Floating-point operations a cycle, topic: Floating point, formula: flop_count / cpu_cycles }

  roofline:
    fixed_width_flops:
      title: Scalar and NEON operations
      unit: count
      formula: fp_fixed_ops_spec
      part_of: flops
      sample: fp_fixed_ops_spec
    scalable_flops:
      title: SVE operations
      unit: count
      formula: vector_granules * fp_scale_ops_spec
      part_of: flops
      sample: fp_scale_ops_spec
