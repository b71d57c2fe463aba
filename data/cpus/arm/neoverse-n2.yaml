title: Arm Neoverse N2, up to r0p2
checked: counts
include: [neoverse-n2-r0p3]

metrics:
  helper:
    # By an erratum, these revisions count one stalled slot too many in every cycle.
    false_stalls: cpu_cycles
