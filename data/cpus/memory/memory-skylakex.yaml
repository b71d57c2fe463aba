include: memory-intel

events:
  dtlb_load_misses.walk_completed: { code: "core/event=0x08,umask=0x0e/", fits: 4 }
  dtlb_load_misses.stlb_hit: { code: "core/event=0x08,umask=0x20/", fits: 4 }
  dtlb_store_misses.walk_completed: { code: "core/event=0x49,umask=0x0e/", fits: 4 }
  dtlb_store_misses.stlb_hit: { code: "core/event=0x49,umask=0x20/", fits: 4 }
  itlb_misses.walk_completed: { code: "core/event=0x85,umask=0x0e/", fits: 4 }
  itlb_misses.stlb_hit: { code: "core/event=0x85,umask=0x20/", fits: 4 }
  icache_64b.iftag_hit: { code: "core/event=0x83,umask=0x01/", fits: 4 }
  icache_64b.iftag_miss: { code: "core/event=0x83,umask=0x02/", fits: 4 }
  unc_m_cas_count.rd: { code: "imc/event=0x04,umask=0x03/", also: dram_reads }
  unc_m_cas_count.wr: { code: "imc/event=0x04,umask=0x0c/", also: dram_writes }

metrics:
  helper:
    instruction_fetches: icache_64b.iftag_hit + icache_64b.iftag_miss

  memory:
    l1i_miss_share: { unit: ratio, formula: icache_64b.iftag_miss / instruction_fetches }
    l1i_bandwidth: { unit: bytes_per_second, formula: 64 * instruction_fetches / duration_time }
