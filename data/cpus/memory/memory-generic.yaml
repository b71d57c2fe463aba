# For a CPU that has no config: the kernel's generic events, which each CPU's driver maps as best it can.
metrics:
  memory:
    l1d_miss_share: { unit: ratio, formula: L1-dcache-load-misses / L1-dcache-loads }
    l1d_mpki: 1000 * L1-dcache-load-misses / instructions
    l1i_miss_share: { unit: ratio, formula: L1-icache-load-misses / L1-icache-loads }
    l1i_mpki: 1000 * L1-icache-load-misses / instructions
    llc_miss_share: { unit: ratio, formula: LLC-load-misses / LLC-loads }
    llc_mpki: { sample: LLC-load-misses, formula: 1000 * LLC-load-misses / instructions }
    l1_dtlb_miss_share: { unit: ratio, formula: dTLB-load-misses / dTLB-loads }
    l1_dtlb_mpki: 1000 * dTLB-load-misses / instructions
    l1_itlb_mpki: 1000 * iTLB-load-misses / instructions
