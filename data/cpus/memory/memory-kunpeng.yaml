# What Kunpeng 920 and 920B have in common. A die (SCCL) is a node, with its own L3 slices, home agents and DDR
# controllers.
include: memory-arm

pmus:
  l3c:
    names: hisi_sccl*_l3c*
    counters: 8
    scope: node
    format: { event: "config:0-7" }
    absent: "load its driver: sudo modprobe hisi_uncore_l3c_pmu"
  hha:
    names: hisi_sccl*_hha*
    counters: 8
    scope: node
    format: { event: "config:0-7" }
    absent: "load its driver: sudo modprobe hisi_uncore_hha_pmu"
  ddrc:
    names: hisi_sccl*_ddrc*
    counters: 8
    scope: node
    format: { event: "config:0-7" }
    absent: "load its driver: sudo modprobe hisi_uncore_ddrc_pmu"

events:
  l2i_cache: core/event=0x27/
  l2i_cache_refill: core/event=0x28/
  l2i_tlb_refill: core/event=0x2e/
  l2i_tlb: core/event=0x30/
  ll_cache: core/event=0x32/
  ll_cache_miss: core/event=0x33/
  # Operations that arrive at a die's memory: all, from another socket, and from another die of this socket.
  rx_ops_num: hha/event=0x00/
  rx_outer: hha/event=0x01/
  rx_sccl: hha/event=0x02/

metrics:
  memory:
    l2d_miss_share: { unit: ratio, formula: l2d_cache_refill / l2d_cache }
    l2d_mpki: 1000 * l2d_cache_refill / inst_retired
    l2d_bandwidth: { unit: bytes_per_second, formula: 64 * l2d_cache / duration_time }
    l2i_miss_share: { unit: ratio, formula: l2i_cache_refill / l2i_cache }
    l2i_mpki: 1000 * l2i_cache_refill / inst_retired
    l2i_bandwidth: { unit: bytes_per_second, formula: 64 * l2i_cache / duration_time }
    llc_miss_share: { unit: ratio, formula: ll_cache_miss / ll_cache }
    llc_mpki: { sample: ll_cache_miss, formula: 1000 * ll_cache_miss / inst_retired }
    llc_bandwidth: { unit: bytes_per_second, formula: 64 * ll_cache / duration_time }
    l2_dtlb_miss_share: { unit: ratio, formula: l2d_tlb_refill / l2d_tlb }
    l2_dtlb_mpki: 1000 * l2d_tlb_refill / inst_retired
    l2_itlb_miss_share: { unit: ratio, formula: l2i_tlb_refill / l2i_tlb }
    l2_itlb_mpki: 1000 * l2i_tlb_refill / inst_retired
    # From 920B on, each sub-channel of a controller is a PMU, as in hisi_sccl3_ddrc0_1.
    ddr_read_bandwidth:
      controller: '^.*ddrc\d+'
      unit: bytes_per_second
      formula: 32 * flux_rd / duration_time
      verify: memory_read_bytes / duration_time
    ddr_write_bandwidth:
      controller: '^.*ddrc\d+'
      unit: bytes_per_second
      formula: 32 * flux_wr / duration_time
      verify: memory_written_bytes / duration_time
    local_accesses: { unit: per_second, formula: (rx_ops_num - rx_outer - rx_sccl) / duration_time }
    cross_die_accesses: { unit: per_second, formula: rx_sccl / duration_time }
    cross_chip_accesses: { unit: per_second, formula: rx_outer / duration_time }
