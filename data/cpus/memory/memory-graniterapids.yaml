# A controller counts each of its two sub-channels apart.
include: memory-golden-cove

events:
  unc_m_cas_count_sch0.rd: imc/event=0x05,umask=0xcf/
  unc_m_cas_count_sch0.wr: imc/event=0x05,umask=0xf0/
  unc_m_cas_count_sch1.rd: imc/event=0x06,umask=0xcf/
  unc_m_cas_count_sch1.wr: imc/event=0x06,umask=0xf0/

metrics:
  memory:
    ddr_read_bandwidth:
      unit: bytes_per_second
      formula: 64 * (unc_m_cas_count_sch0.rd + unc_m_cas_count_sch1.rd) / duration_time
      verify: memory_read_bytes / duration_time
    ddr_write_bandwidth:
      unit: bytes_per_second
      formula: 64 * (unc_m_cas_count_sch0.wr + unc_m_cas_count_sch1.wr) / duration_time
      verify: memory_written_bytes / duration_time
