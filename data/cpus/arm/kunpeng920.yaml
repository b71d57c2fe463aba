title: Huawei Kunpeng 920
checked: tables
include: [memory-kunpeng920, kunpeng]

events:
  static_flush_count: core/event=0x1001/
  sync_stall_cycle: core/event=0x2010/
  nuke_flush_count: core/event=0x2012/
  ooo_flush_count: core/event=0x2013/
  fetch_bubble: { code: core/event=0x2014/, must_count: true }
  empty_fetch_cycles: { code: core/event=0x201d/, must_count: true }
  save_op_queue_stall_cycle: core/event=0x201e/
  div_stall_cycle: core/event=0x7002/
  fsu_stall_cycle: core/event=0x7003/
  mem_stall_anyload: { code: core/event=0x7004/, must_count: true }
  mem_stall_anystore: core/event=0x7005/
  mem_stall_l1miss: core/event=0x7006/
  mem_stall_l2miss: core/event=0x7007/

metrics:
  helper:
    width: 4
    ooo_flush_cost: 5
    unit_cycles: div_stall_cycle + fsu_stall_cycle
    all_core_cycles: max(core_cycles, unit_cycles)
    resource_cycles: >-
      sync_stall_cycle + rob_stall_cycle + ptag_cycles + save_op_queue_stall_cycle + pc_buffer_stall_cycle

  top-down:
    divider:
      node: DIV Stall
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(div_stall_cycle, all_core_cycles)
      sample: div_stall_cycle
    fsu_stall:
      node: FSU Stall
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(fsu_stall_cycle, all_core_cycles)
    exe_ports_util:
      node: Exe Ports Util
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(all_core_cycles - unit_cycles, all_core_cycles)

    # The same stalls as its siblings', by the queue that filled up.
    resource_bound:
      node: Resource Bound
      parent: Backend Bound
      unit: ratio
      formula: resource_cycles / cpu_cycles
      approximate: true
      overlaps: true
    sync_stall:
      node: Sync_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(sync_stall_cycle, resource_cycles)
    rob_stall:
      node: Rob_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(rob_stall_cycle, resource_cycles)
    ptag_stall:
      node: Ptag_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(ptag_cycles, resource_cycles)
    saveopq_stall:
      node: SaveOpQ_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(save_op_queue_stall_cycle, resource_cycles)
    pc_buffer_stall:
      node: PCBuf_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(pc_buffer_stall_cycle, resource_cycles)
