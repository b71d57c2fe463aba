title: Intel Xeon, Skylake and Cascade Lake
checked: tables
include: [memory-skylakex, sky-ice]

pmus:
  core:
    counters: 4
    format:
      event: "config:0-7"
      umask: "config:8-15"
      edge: "config:18"
      any: "config:21"
      inv: "config:23"
      cmask: "config:24-31"

events:
  cpu_clk_unhalted.thread_p_any:
    { code: "core/event=0x3c,any=1/", also: cpu_clk_unhalted.thread_any, must_count: true }
  cpu_clk_unhalted.ref_xclk: { code: "core/event=0x3c,umask=0x01/", must_count: true }
  cpu_clk_unhalted.one_thread_active: "core/event=0x3c,umask=0x02/"
  int_misc.recovery_cycles: { code: "core/event=0x0d,umask=0x01/", must_count: true }
  int_misc.recovery_cycles_any: { code: "core/event=0x0d,umask=0x01,any=1/", must_count: true }
  idq_uops_not_delivered.cycles_0_uops_deliv.core:
    { code: "core/event=0x9c,umask=0x01,cmask=4/", must_count: true }
  exe_activity.bound_on_stores: "core/event=0xa6,umask=0x40/"
  uops_retired.retire_slots: { code: "core/event=0xc2,umask=0x02/", must_count: true }
  uops_retired.macro_fused: "core/event=0xc2,umask=0x04/"

metrics:
  helper:
    # perf counts these events only where they are needed, so its output tells of its machine.
    "#smt_on":
      formula: has_event(cpu_clk_unhalted.thread_p_any) or has_event(cpu_clk_unhalted.one_thread_active)
      guess: true
    "#core_wide": { formula: not has_event(cpu_clk_unhalted.one_thread_active), guess: true }

    # Two threads share a core's four slots. Where both are counted, each has half of the core's cycles. A thread
    # counted alone has all of those in which it ran alone, and half of the others.
    own_part: >-
      (1 + cpu_clk_unhalted.one_thread_active / cpu_clk_unhalted.ref_xclk) / 2 if #smt_on else 1
    all_slots: >-
      4 * (cpu_clk_unhalted.thread_p_any / 2 if #smt_on and #core_wide else cpu_clk_unhalted.thread * own_part)
    recovery_slots: >-
      4 * (int_misc.recovery_cycles_any / 2 if #smt_on and #core_wide else int_misc.recovery_cycles)

    retiring_slots: uops_retired.retire_slots / all_slots
    wasted_slots: (uops_issued.any - uops_retired.retire_slots + recovery_slots) / all_slots
    frontend_slots: idq_uops_not_delivered.core / all_slots
    backend_slots: 1 - frontend_slots - (uops_issued.any + recovery_slots) / all_slots
    fetch_latency_slots: 4 * idq_uops_not_delivered.cycles_0_uops_deliv.core / all_slots
    heavy_slots: (uops_retired.retire_slots + uops_retired.macro_fused - inst_retired.any) / all_slots
