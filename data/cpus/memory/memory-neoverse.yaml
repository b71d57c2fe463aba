# Neoverse cores count code and data together in L2. Beyond them is the CMN mesh.
include: memory-arm

pmus:
  cmn:
    names: arm_cmn_*
    counters: 4
    scope: package
    format: { type: "config:0-15", eventid: "config:16-26" }
    absent: "if the machine has that mesh, load its driver: sudo modprobe arm-cmn"

events:
  ll_cache_rd: core/event=0x36/
  ll_cache_miss_rd: core/event=0x37/
  # Type 5 is the home node, HN-F. With no node named, the driver sums them all.
  hnf_cache_miss: cmn/type=5,eventid=0x01/
  hnf_slc_sf_cache_access: cmn/type=5,eventid=0x02/
  hnf_mc_reqs: cmn/type=5,eventid=0x0d/

metrics:
  memory:
    l2_miss_share: { unit: ratio, formula: l2d_cache_refill / l2d_cache }
    l2_mpki: 1000 * l2d_cache_refill / inst_retired
    l2_bandwidth: { unit: bytes_per_second, formula: 64 * l2d_cache / duration_time }
    llc_miss_share: { unit: ratio, formula: ll_cache_miss_rd / ll_cache_rd }
    llc_mpki: { sample: ll_cache_miss_rd, formula: 1000 * ll_cache_miss_rd / inst_retired }
    llc_bandwidth: { unit: bytes_per_second, formula: 64 * ll_cache_rd / duration_time }
    l2_tlb_miss_share: { unit: ratio, formula: l2d_tlb_refill / l2d_tlb }
    l2_tlb_mpki: 1000 * l2d_tlb_refill / inst_retired
    l3_miss_share: { unit: ratio, formula: hnf_cache_miss / hnf_slc_sf_cache_access }
    l3_bandwidth: { unit: bytes_per_second, formula: 64 * hnf_slc_sf_cache_access / duration_time }
    ddr_bandwidth:
      all_channels: true
      unit: bytes_per_second
      formula: 64 * hnf_mc_reqs / duration_time
      verify: (memory_read_bytes + memory_written_bytes) / duration_time
