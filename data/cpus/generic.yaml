# For a CPU that has no config: the kernel's generic events, which each CPU's driver maps as best it can.
include: memory-generic
title: any CPU (the kernel's generic events)

events:
  cycles: { code: cycles, also: cpu-cycles, must_count: true }
  instructions: { code: instructions, must_count: true }
  branches: { code: branches, also: branch-instructions, must_count: true }
  branch-misses: { code: branch-misses, must_count: true }
  L1-dcache-loads: { code: L1-dcache-loads, must_count: true }
  L1-dcache-load-misses: { code: L1-dcache-load-misses, must_count: true }

metrics:
  core, top-down:
    ipc: { formula: instructions / cycles, title: Instructions per cycle, most: 16, default: true }
    cycle_count: { formula: cycles, unit: count, title: Cycles, default: true }
    instruction_count: { formula: instructions, unit: count, title: Instructions, default: true, verify: instructions }
    frontend_stall_share: { formula: stalled-cycles-frontend / cycles, unit: ratio, title: Front end stalled }
    backend_stall_share: { formula: stalled-cycles-backend / cycles, unit: ratio, title: Back end stalled }
    branch_miss_share:
      formula: branch-misses / branches
      unit: ratio
      title: Branches mispredicted
      sample: branch-misses
      default: true
    branch_mpki:
      formula: 1000 * branch-misses / instructions
      title: Mispredicts per 1,000 instructions
      sample: branch-misses
    l1d_mpki:
      formula: 1000 * L1-dcache-load-misses / instructions
      title: L1D misses per 1,000 instructions
      sample: L1-dcache-load-misses
    l1i_mpki: { formula: 1000 * L1-icache-load-misses / instructions, title: "L1I misses per 1,000 instructions" }
    llc_mpki:
      formula: 1000 * LLC-load-misses / instructions
      title: Last-level misses per 1,000 instructions
      sample: LLC-load-misses
    dtlb_mpki: { formula: 1000 * dTLB-load-misses / instructions, title: "Data TLB misses per 1,000 instructions" }
    itlb_mpki:
      formula: 1000 * iTLB-load-misses / instructions
      title: Instruction TLB misses per 1,000 instructions
