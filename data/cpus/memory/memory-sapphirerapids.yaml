include: memory-golden-cove

events:
  unc_m_cas_count.rd: { code: "imc/event=0x05,umask=0xcf/", also: dram_reads }
  unc_m_cas_count.wr: { code: "imc/event=0x05,umask=0xf0/", also: dram_writes }
