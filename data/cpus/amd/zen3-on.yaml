# What Zen 3 brought and later generations keep.
include: hsmp

pmus:
  l3:
    names: amd_l3
    counters: 6
    scope: ccx
    format:
      event: config:0-7
      umask: config:8-15
      coreid: config:42-44
      enallslices: config:46
      enallcores: config:47
      sliceid: config:48-50
      threadmask: config:56-57
    absent: "load its driver: sudo modprobe amd_uncore"

events:
  ic_tag_hit_miss.all_instruction_cache_accesses: { code: "core/event=0x18e,umask=0x1f/", also: instruction_fetches }
  ic_tag_hit_miss.instruction_cache_miss: { code: "core/event=0x18e,umask=0x18/", also: instruction_fetch_misses }
  op_cache_hit_miss.all_op_cache_accesses: core/event=0x28f,umask=0x07/
  op_cache_hit_miss.op_cache_miss: core/event=0x28f,umask=0x04/
  l2_cache_req_stat.dc_hit_in_l2: { code: "core/event=0x64,umask=0xf0/", also: l2_cache_hits_from_dc_misses }
  ls_tlb_flush.all: { code: "core/event=0x78,umask=0xff/", also: ls_tlb_flush.all_tlb_flushes }
  ls_dmnd_fills_from_sys.near_cache: { code: "core/event=0x43,umask=0x04/", also: ls_dmnd_fills_from_sys.ext_cache_local }
  ls_any_fills_from_sys.all: { code: "core/event=0x44,umask=0xff/", also: l1_data_cache_fills_all, must_count: true }
  ls_any_fills_from_sys.local_all: { code: "core/event=0x44,umask=0x03/", also: l1_data_cache_fills_from_within_same_ccx }
  ls_any_fills_from_sys.remote_cache: { code: "core/event=0x44,umask=0x14/", also: l1_data_cache_fills_from_external_ccx_cache }
  ls_any_fills_from_sys.dram_io_all: { code: "core/event=0x44,umask=0x48/", also: l1_data_cache_fills_from_memory }
  ls_any_fills_from_sys.far_all: { code: "core/event=0x44,umask=0x50/", also: l1_data_cache_fills_from_remote_node }

metrics:
  core:
    op_cache_fetch_miss_ratio:
      topic: Source of operations
      title: Fetches that miss the op cache
      unit: ratio
      formula: op_cache_hit_miss.op_cache_miss / op_cache_hit_miss.all_op_cache_accesses
    all_tlbs_flushed_pti:
      topic: TLBs
      title: TLB flushes per 1000 instructions
      formula: 1000 * ls_tlb_flush.all / instructions
    l1_demand_data_cache_fills_from_near_cache_pti:
      topic: L1D fills on demand, per 1000 instructions
      title: From another CCX of the node
      formula: 1000 * ls_dmnd_fills_from_sys.near_cache / instructions
    all_l1_data_cache_fills_pti:
      topic: L1D fills with prefetches, per 1000 instructions
      title: From anywhere
      formula: 1000 * ls_any_fills_from_sys.all / instructions
    l1_data_cache_fills_from_same_ccx_pti:
      topic: L1D fills with prefetches, per 1000 instructions
      title: From within the CCX
      formula: 1000 * ls_any_fills_from_sys.local_all / instructions
    l1_data_cache_fills_from_different_ccx_pti:
      topic: L1D fills with prefetches, per 1000 instructions
      title: From another CCX
      formula: 1000 * ls_any_fills_from_sys.remote_cache / instructions
    l1_data_cache_fills_from_memory_pti:
      topic: L1D fills with prefetches, per 1000 instructions
      title: From memory
      formula: 1000 * ls_any_fills_from_sys.dram_io_all / instructions
    l1_data_cache_fills_from_remote_node_pti:
      topic: L1D fills with prefetches, per 1000 instructions
      title: From another node
      formula: 1000 * ls_any_fills_from_sys.far_all / instructions

  memory:
    ddr_max_bandwidth: { unit: bytes_per_second, formula: hsmp_ddr_max_bandwidth }
