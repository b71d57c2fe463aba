# What Skylake and Ice Lake share. They estimate level 2 from stalled cycles.

include: [intel-core]

events:
  uops_issued.any: { code: "core/event=0x0e,umask=0x01/", must_count: true }
  cycle_activity.stalls_mem_any: { code: "core/event=0xa3,umask=0x14,cmask=20/", must_count: true }
  cycle_activity.stalls_l1d_miss: { code: "core/event=0xa3,umask=0x0c,cmask=12/", must_count: true, fits: 4 }
  cycle_activity.stalls_l2_miss: { code: "core/event=0xa3,umask=0x05,cmask=5/", fits: 4 }
  cycle_activity.stalls_l3_miss: { code: "core/event=0xa3,umask=0x06,cmask=6/", fits: 4 }
  exe_activity.1_ports_util: { code: "core/event=0xa6,umask=0x02/", must_count: true }
  exe_activity.2_ports_util: { code: "core/event=0xa6,umask=0x04/", must_count: true }
  l2_lines_in.all: { code: "core/event=0xf1,umask=0x1f/", must_count: true, fits: 4 }
  dtlb_load_misses.walk_completed: { code: "core/event=0x08,umask=0x0e/", fits: 4 }
  dtlb_store_misses.walk_completed: { code: "core/event=0x49,umask=0x0e/", fits: 4 }
  itlb_misses.walk_completed: { code: "core/event=0x85,umask=0x0e/", fits: 4 }

metrics:
  helper:
    mispredict_part: d_ratio(br_misp_retired.all_branches, br_misp_retired.all_branches + machine_clears.count)
    memory_part: >-
      (cycle_activity.stalls_mem_any + exe_activity.bound_on_stores)
      / (cycle_activity.stalls_total + exe_activity.1_ports_util + retiring_slots * exe_activity.2_ports_util
      + exe_activity.bound_on_stores)
    load_stalls: cycle_activity.stalls_mem_any
    l1_miss_stalls: cycle_activity.stalls_l1d_miss
    l2_miss_stalls: cycle_activity.stalls_l2_miss
    l3_miss_stalls: cycle_activity.stalls_l3_miss
