title: Intel Xeon, Ice Lake
checked: tables
include: [memory-icelakex, sky-ice, intel-slots]

events:
  int_misc.clears_count: { code: "core/event=0x0d,umask=0x01,cmask=1,edge=1/", must_count: true }
  int_misc.uop_dropping: "core/event=0x0d,umask=0x10/"
  idq_uops_not_delivered.cycles_0_uops_deliv.core:
    { code: "core/event=0x9c,umask=0x01,cmask=5/", must_count: true }
  uops_retired.slots: { code: "core/event=0xc2,umask=0x02/", must_count: true }
  idq.mite_uops: { code: "core/event=0x79,umask=0x04/", must_count: true, fits: 4 }
  idq.ms_uops: { code: "core/event=0x79,umask=0x30/", fits: 4 }
  uops_decoded.dec0: { code: "core/event=0x56,umask=0x01/", fits: 4 }
  uops_decoded.dec0_cycles: { code: "core/event=0x56,umask=0x01,cmask=1/", fits: 4 }

metrics:
  helper:
    backend_slots: topdown-be-bound / all_slots + 5 * int_misc.clears_count / topdown.slots
    fetch_latency_slots: 5 * idq_uops_not_delivered.cycles_0_uops_deliv.core / topdown.slots - dropped_slots
    # Those from microcode, and those that the first decoder split.
    heavy_slots: >-
      uops_retired.slots / uops_issued.any * idq.ms_uops / topdown.slots
      + retiring_slots * (uops_decoded.dec0 - uops_decoded.dec0_cycles) / idq.mite_uops
