# The cores from Sapphire Rapids on. They do not count instruction fetches, so L1I has no miss share.
include: memory-intel

events:
  dtlb_load_misses.walk_completed: { code: "core/event=0x12,umask=0x0e/", fits: 4 }
  dtlb_load_misses.stlb_hit: { code: "core/event=0x12,umask=0x20/", fits: 4 }
  dtlb_store_misses.walk_completed: { code: "core/event=0x13,umask=0x0e/", fits: 4 }
  dtlb_store_misses.stlb_hit: { code: "core/event=0x13,umask=0x20/", fits: 4 }
  itlb_misses.walk_completed: { code: "core/event=0x11,umask=0x0e/", fits: 4 }
  itlb_misses.stlb_hit: { code: "core/event=0x11,umask=0x20/", fits: 4 }
