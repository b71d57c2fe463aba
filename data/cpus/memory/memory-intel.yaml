# What Xeons from Skylake to Granite Rapids have in common. Each defines its TLB and DRAM events.
pmus:
  # The pattern leaves out uncore_imc_free_running_N, whose events are others.
  imc:
    names: uncore_imc_?, uncore_imc_??
    counters: 4
    scope: package
    format: { event: "config:0-7", umask: "config:8-15" }
    absent: "load its driver: sudo modprobe intel_uncore"
  cha:
    names: uncore_cha_*
    counters: 4
    scope: package
    format: { event: "config:0-7", umask: "config:8-15" }
    absent: "load its driver: sudo modprobe intel_uncore"

events:
  mem_inst_retired.any: { code: "core/event=0xd0,umask=0x83/", fits: 4, must_count: true }
  l1d.replacement: { code: "core/event=0x51,umask=0x01/", fits: 4, must_count: true }
  l2_rqsts.all_demand_data_rd: { code: "core/event=0x24,umask=0xe1/", fits: 4, must_count: true }
  l2_rqsts.demand_data_rd_miss: { code: "core/event=0x24,umask=0x21/", fits: 4 }
  l2_rqsts.all_code_rd: { code: "core/event=0x24,umask=0xe4/", fits: 4 }
  l2_rqsts.code_rd_miss: { code: "core/event=0x24,umask=0x24/", fits: 4 }
  longest_lat_cache.reference: { code: "core/event=0x2e,umask=0x4f/", also: cache-references, must_count: true }
  longest_lat_cache.miss: { code: "core/event=0x2e,umask=0x41/", also: cache-misses }
  unc_cha_requests.reads_local: cha/event=0x50,umask=0x01/
  unc_cha_requests.reads_remote: cha/event=0x50,umask=0x02/
  unc_cha_requests.writes_local: cha/event=0x50,umask=0x04/
  unc_cha_requests.writes_remote: cha/event=0x50,umask=0x08/

metrics:
  helper:
    data_page_walks: dtlb_load_misses.walk_completed + dtlb_store_misses.walk_completed
    l1_dtlb_misses: data_page_walks + dtlb_load_misses.stlb_hit + dtlb_store_misses.stlb_hit
    l1_itlb_misses: itlb_misses.walk_completed + itlb_misses.stlb_hit

  memory:
    l1d_miss_share: { unit: ratio, formula: l1d.replacement / mem_inst_retired.any }
    l1d_mpki: 1000 * l1d.replacement / inst_retired.any
    l1d_bandwidth: { unit: bytes_per_second, formula: 64 * mem_inst_retired.any / duration_time }
    l1i_mpki: 1000 * l2_rqsts.all_code_rd / inst_retired.any
    l2d_miss_share: { unit: ratio, formula: l2_rqsts.demand_data_rd_miss / l2_rqsts.all_demand_data_rd }
    l2d_mpki: 1000 * l2_rqsts.demand_data_rd_miss / inst_retired.any
    l2d_bandwidth: { unit: bytes_per_second, formula: 64 * l2_rqsts.all_demand_data_rd / duration_time }
    l2i_miss_share: { unit: ratio, formula: l2_rqsts.code_rd_miss / l2_rqsts.all_code_rd }
    l2i_mpki: 1000 * l2_rqsts.code_rd_miss / inst_retired.any
    l2i_bandwidth: { unit: bytes_per_second, formula: 64 * l2_rqsts.all_code_rd / duration_time }
    llc_miss_share: { unit: ratio, formula: longest_lat_cache.miss / longest_lat_cache.reference }
    llc_mpki: { sample: longest_lat_cache.miss, formula: 1000 * longest_lat_cache.miss / inst_retired.any }
    llc_bandwidth: { unit: bytes_per_second, formula: 64 * longest_lat_cache.reference / duration_time }
    l1_dtlb_miss_share: { unit: ratio, formula: l1_dtlb_misses / mem_inst_retired.any }
    l1_dtlb_mpki: 1000 * l1_dtlb_misses / inst_retired.any
    l1_itlb_mpki: 1000 * l1_itlb_misses / inst_retired.any
    l2_dtlb_miss_share: { unit: ratio, formula: data_page_walks / l1_dtlb_misses }
    l2_dtlb_mpki: 1000 * data_page_walks / inst_retired.any
    l2_itlb_miss_share: { unit: ratio, formula: itlb_misses.walk_completed / l1_itlb_misses }
    l2_itlb_mpki: 1000 * itlb_misses.walk_completed / inst_retired.any
    data_bandwidth: { unit: bytes_per_second, formula: 64 * l1d.replacement / duration_time }
    instruction_bandwidth: { unit: bytes_per_second, formula: l2i_bandwidth }
    ddr_read_bandwidth:
      unit: bytes_per_second
      formula: 64 * dram_reads / duration_time
      verify: memory_read_bytes / duration_time
    ddr_write_bandwidth:
      unit: bytes_per_second
      formula: 64 * dram_writes / duration_time
      verify: memory_written_bytes / duration_time
    local_reads: { unit: per_second, formula: unc_cha_requests.reads_local / duration_time }
    local_writes: { unit: per_second, formula: unc_cha_requests.writes_local / duration_time }
    cross_chip_reads: { unit: per_second, formula: unc_cha_requests.reads_remote / duration_time }
    cross_chip_writes: { unit: per_second, formula: unc_cha_requests.writes_remote / duration_time }
