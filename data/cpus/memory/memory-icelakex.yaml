include: memory-skylakex

events:
  unc_m_cas_count.rd: { code: "imc/event=0x04,umask=0x0f/", also: dram_reads }
  unc_m_cas_count.wr: { code: "imc/event=0x04,umask=0x30/", also: dram_writes }
