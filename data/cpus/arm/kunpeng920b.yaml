# The core that HiSilicon calls hip09. The model gives what DevKit 26 prints. Recorded counts leave open which
# event is which under Store Bound and L2 Bound, and under Resource Bound but for Ptag and MapQ: those nodes
# are marked as approximate.
title: Huawei Kunpeng 920B
checked: counts
include: [memory-kunpeng920b, kunpeng]

events:
  static_flush_count: core/event=0x104f/
  other_stall_cycle_a: core/event=0x2009/
  other_stall_cycle_b: core/event=0x200a/
  map_queue_stall_cycle_a: core/event=0x200b/
  map_queue_stall_cycle_b: core/event=0x200c/
  map_queue_stall_cycle_c: core/event=0x200d/
  nuke_flush_count: core/event=0x200f/
  ooo_flush_count: core/event=0x2010/
  fetch_bubble: { code: core/event=0x2011/, must_count: true }
  empty_fetch_cycles: { code: core/event=0x2012/, must_count: true }
  l1_dtlb_stall: core/event=0x5090/
  l1_misalign_stall: core/event=0x5091/
  l1_full_stall: core/event=0x5092/
  l1_type_stall: core/event=0x5093/
  l1_forward_stall: core/event=0x5094/
  l1_structure_stall: core/event=0x5095/
  l1_pipeline_stall: core/event=0x5096/
  store_sca_stall: core/event=0x50a0/
  store_head_stall: core/event=0x50a2/
  store_order_stall: core/event=0x50a3/
  store_other_stall: core/event=0x50a4/
  resource_stall_cycle: core/event=0x7000/
  fdiv_stall_cycle: core/event=0x7002/
  div_stall_cycle: core/event=0x7003/
  fsu_stall_cycle: core/event=0x7004/
  mem_stall_anyload: { code: core/event=0x7005/, must_count: true }
  mem_stall_anystore: core/event=0x7006/
  mem_stall_l1miss: core/event=0x7007/
  mem_stall_l2miss: core/event=0x7008/
  serializing_cycle: core/event=0x700a/
  no_port_cycle: core/event=0x700b/
  one_port_cycle: core/event=0x700c/
  two_ports_cycle: core/event=0x700d/
  three_ports_cycle: core/event=0x700e/
  four_ports_cycle: core/event=0x700f/
  five_ports_cycle: core/event=0x7010/
  six_ports_cycle: core/event=0x7011/
  l2_buffer_stall: core/event=0x701e/
  l2_snoop_stall: core/event=0x701f/
  l2_arbiter_stall: core/event=0x7020/

metrics:
  helper:
    width: 6
    ooo_flush_cost: 9
    unit_cycles: fdiv_stall_cycle + div_stall_cycle + fsu_stall_cycle
    port_cycles: max(core_cycles - unit_cycles, 0)
    all_core_cycles: unit_cycles + resource_stall_cycle + port_cycles
    map_queue_cycles: map_queue_stall_cycle_a + map_queue_stall_cycle_b + map_queue_stall_cycle_c
    other_cycles: other_stall_cycle_a + other_stall_cycle_b
    resource_cycles: rob_stall_cycle + ptag_cycles + map_queue_cycles + pc_buffer_stall_cycle + other_cycles
    all_port_cycles: >-
      serializing_cycle + no_port_cycle + one_port_cycle + two_ports_cycle + three_ports_cycle +
      four_ports_cycle + five_ports_cycle + six_ports_cycle
    l1_stalls: >-
      l1_dtlb_stall + l1_misalign_stall + l1_full_stall + l1_type_stall + l1_forward_stall + l1_structure_stall
      + l1_pipeline_stall
    named_l2_stalls: l2_buffer_stall + l2_snoop_stall + l2_arbiter_stall
    l2_stalls: max(l2_cycles, named_l2_stalls)
    store_stalls: store_sca_stall + store_head_stall + store_order_stall + store_other_stall

  top-down:
    fdiv_stall:
      node: FDIV Stall
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(fdiv_stall_cycle, all_core_cycles)
      sample: fdiv_stall_cycle
    div_stall:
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
    resource_bound:
      node: Resource Bound
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(resource_stall_cycle, all_core_cycles)
      approximate: true
    exe_ports_util:
      node: Exe Ports Util
      parent: Core Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(port_cycles, all_core_cycles)

    rob_stall:
      node: Rob_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(rob_stall_cycle, resource_cycles)
      approximate: true
    ptag_stall:
      node: Ptag_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(ptag_cycles, resource_cycles)
    mapq_stall:
      node: MapQ_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(map_queue_cycles, resource_cycles)
    pc_buffer_stall:
      node: PCBuf_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(pc_buffer_stall_cycle, resource_cycles)
      approximate: true
    other_stall:
      node: Other_stall
      parent: Resource Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(other_cycles, resource_cycles)
      approximate: true

    no_port_serializing:
      node: 0 ports serialize
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(serializing_cycle, all_port_cycles)
    no_port:
      node: 0 ports non serialize
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(no_port_cycle, all_port_cycles)
    one_port:
      node: 1 ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(one_port_cycle, all_port_cycles)
    two_ports:
      node: 2 ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(two_ports_cycle, all_port_cycles)
    three_ports:
      node: 3 ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(three_ports_cycle, all_port_cycles)
    four_ports:
      node: 4 ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(four_ports_cycle, all_port_cycles)
    five_ports:
      node: 5 ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(five_ports_cycle, all_port_cycles)
    six_ports:
      node: 6p ports
      parent: Exe Ports Util
      of_parent: true
      unit: ratio
      formula: d_ratio(six_ports_cycle, all_port_cycles)

    l1_dtlb:
      node: DTLB
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_dtlb_stall, l1_stalls)
    l1_misalign:
      node: Misalign
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_misalign_stall, l1_stalls)
    l1_full:
      node: Resource Full
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_full_stall, l1_stalls)
    l1_type:
      node: Instruction Type
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_type_stall, l1_stalls)
    l1_forward:
      node: Forward hazard
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_forward_stall, l1_stalls)
    l1_structure:
      node: Structure hazard
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_structure_stall, l1_stalls)
    l1_pipeline:
      node: L1 Pipeline
      parent: L1 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l1_pipeline_stall, l1_stalls)

    l2_buffer:
      node: buffer pending
      parent: L2 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_buffer_stall, l2_stalls)
      approximate: true
    l2_snoop:
      node: snoop pending
      parent: L2 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_snoop_stall, l2_stalls)
      approximate: true
    l2_arbiter:
      node: Arb idle
      parent: L2 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_arbiter_stall, l2_stalls)
      approximate: true
    l2_pipeline:
      node: L2 Pipeline
      parent: L2 Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(l2_stalls - named_l2_stalls, l2_stalls)
      approximate: true

    store_sca:
      node: SCA
      parent: Store Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(store_sca_stall, store_stalls)
      approximate: true
    store_head:
      node: Head
      parent: Store Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(store_head_stall, store_stalls)
      approximate: true
    store_order:
      node: Order
      parent: Store Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(store_order_stall, store_stalls)
      approximate: true
    store_other:
      node: Store Other
      parent: Store Bound
      of_parent: true
      unit: ratio
      formula: d_ratio(store_other_stall, store_stalls)
      approximate: true
