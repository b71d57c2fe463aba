# The core of Sapphire Rapids and Alder Lake, and its successor. It divides its slots down to level 2.

include: [intel-core, intel-slots]

events:
  topdown-heavy-ops: { code: "core/event=0x00,umask=0x84/", leader: topdown.slots, counters: 0 }
  topdown-br-mispredict: { code: "core/event=0x00,umask=0x85/", leader: topdown.slots, counters: 0 }
  topdown-fetch-lat: { code: "core/event=0x00,umask=0x86/", leader: topdown.slots, counters: 0 }
  topdown-mem-bound: { code: "core/event=0x00,umask=0x87/", leader: topdown.slots, counters: 0 }
  int_misc.uop_dropping: "core/event=0xad,umask=0x10/"
  exe_activity.bound_on_loads: { code: "core/event=0xa6,umask=0x21,cmask=5/", must_count: true }
  memory_activity.stalls_l1d_miss: { code: "core/event=0x47,umask=0x03,cmask=3/", must_count: true, fits: 4 }
  memory_activity.stalls_l2_miss: { code: "core/event=0x47,umask=0x05,cmask=5/", fits: 4 }
  memory_activity.stalls_l3_miss: { code: "core/event=0x47,umask=0x09,cmask=9/", fits: 4 }
  l2_lines_in.all: { code: "core/event=0x25,umask=0x1f/", must_count: true, fits: 4 }
  itlb_misses.walk_completed: { code: "core/event=0x11,umask=0x0e/", fits: 4 }
  dtlb_load_misses.walk_completed: { code: "core/event=0x12,umask=0x0e/", fits: 4 }
  dtlb_store_misses.walk_completed: { code: "core/event=0x13,umask=0x0e/", fits: 4 }

metrics:
  helper:
    backend_slots: topdown-be-bound / all_slots
    fetch_latency_slots: topdown-fetch-lat / all_slots - dropped_slots
    heavy_slots: topdown-heavy-ops / all_slots
    # Rounding can make a part a little larger than its whole.
    mispredict_part: min(d_ratio(topdown-br-mispredict / all_slots, wasted_slots), 1)
    memory_part: min(d_ratio(topdown-mem-bound, topdown-be-bound), 1)
    load_stalls: exe_activity.bound_on_loads
    l1_miss_stalls: memory_activity.stalls_l1d_miss
    l2_miss_stalls: memory_activity.stalls_l2_miss
    l3_miss_stalls: memory_activity.stalls_l3_miss
