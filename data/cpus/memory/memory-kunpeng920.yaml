# HiSilicon's first version of the uncore.
include: memory-kunpeng

events:
  rd_cpipe: l3c/event=0x00/
  rd_hit_cpipe: l3c/event=0x02/
  flux_wr: ddrc/event=0x00/
  flux_rd: ddrc/event=0x01/

metrics:
  memory:
    l3_miss_share: { unit: ratio, formula: 1 - rd_hit_cpipe / rd_cpipe }
    l3_bandwidth: { unit: bytes_per_second, formula: 64 * rd_cpipe / duration_time }
