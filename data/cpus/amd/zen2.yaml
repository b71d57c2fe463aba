title: AMD Zen 2
checked: tables
include: zen2-3

pmus:
  l3:
    names: amd_l3
    counters: 6
    scope: ccx
    format: { event: "config:0-7", umask: "config:8-15", slicemask: "config:48-51", threadmask: "config:56-63" }
    absent: "load its driver: sudo modprobe amd_uncore"

events:
  de_dis_uops_from_decoder.decoder_dispatched: core/event=0xaa,umask=0x01/
  de_dis_uops_from_decoder.opcache_dispatched: core/event=0xaa,umask=0x02/
  l2_cache_accesses_from_dc_misses: { code: "core/event=0x60,umask=0xc8/", also: l2_request_g1.all_dc, must_count: true }
  l2_cache_hits_from_dc_misses: { code: "core/event=0x64,umask=0x70/", also: l2_cache_req_stat.dc_hit_in_l2 }
  xi_ccx_sdp_req1.all_l3_miss_req_typs: { code: "l3/event=0x9a,umask=0x3f/", also: xi_ccx_sdp_req1 }

metrics:
  helper:
    instruction_fetches: bp_l1_tlb_fetch_hit + l1_itlb_misses
    instruction_fetch_misses: l2_cache_req_stat.ic_access_in_l2

  core:
    op_cache_share:
      topic: Source of operations
      title: Operations from the op cache
      unit: ratio
      formula: >-
        de_dis_uops_from_decoder.opcache_dispatched /
        (de_dis_uops_from_decoder.opcache_dispatched + de_dis_uops_from_decoder.decoder_dispatched)
