title: AMD Zen 3
checked: counts
include: [zen2-3, zen3-on]

events:
  l2_cache_accesses_from_dc_misses: { code: "core/event=0x60,umask=0xe8/", also: l2_request_g1.all_dc, must_count: true }
  xi_ccx_sdp_req1: l3/event=0x9a,umask=0xff/
