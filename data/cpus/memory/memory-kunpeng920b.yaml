# HiSilicon's second version of the uncore.
include: memory-kunpeng

events:
  l3c_hit: l3c/event=0x48/
  l3c_ref: l3c/event=0xb8/
  flux_wr: ddrc/event=0x83/
  flux_rd: ddrc/event=0x84/

metrics:
  memory:
    l3_miss_share: { unit: ratio, formula: 1 - l3c_hit / l3c_ref }
    l3_bandwidth: { unit: bytes_per_second, formula: 64 * l3c_ref / duration_time }
