# The caches and TLBs of any Arm server core, by the architecture's events. Lines are 64 bytes.
events:
  l1i_cache_refill: core/event=0x01/
  l1i_tlb_refill: core/event=0x02/
  l1d_cache_refill: { code: core/event=0x03/, must_count: true }
  l1d_cache: { code: core/event=0x04/, must_count: true }
  l1d_tlb_refill: core/event=0x05/
  l1i_cache: { code: core/event=0x14/, must_count: true }
  l2d_cache: { code: core/event=0x16/, must_count: true }
  l2d_cache_refill: { code: core/event=0x17/, must_count: true }
  l1d_tlb: { code: core/event=0x25/, must_count: true }
  l1i_tlb: core/event=0x26/
  l2d_tlb_refill: core/event=0x2d/
  l2d_tlb: core/event=0x2f/

metrics:
  memory:
    l1d_miss_share: { unit: ratio, formula: l1d_cache_refill / l1d_cache }
    l1d_mpki: 1000 * l1d_cache_refill / inst_retired
    l1d_bandwidth: { unit: bytes_per_second, formula: 64 * l1d_cache / duration_time }
    l1i_miss_share: { unit: ratio, formula: l1i_cache_refill / l1i_cache }
    l1i_mpki: 1000 * l1i_cache_refill / inst_retired
    l1i_bandwidth: { unit: bytes_per_second, formula: 64 * l1i_cache / duration_time }
    l1_dtlb_miss_share: { unit: ratio, formula: l1d_tlb_refill / l1d_tlb }
    l1_dtlb_mpki: 1000 * l1d_tlb_refill / inst_retired
    l1_itlb_miss_share: { unit: ratio, formula: l1i_tlb_refill / l1i_tlb }
    l1_itlb_mpki: 1000 * l1i_tlb_refill / inst_retired
    data_bandwidth: { unit: bytes_per_second, formula: 64 * l1d_cache_refill / duration_time }
    instruction_bandwidth: { unit: bytes_per_second, formula: 64 * l1i_cache_refill / duration_time }
