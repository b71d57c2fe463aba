title: Arm Neoverse V2
checked: tables
include: [neoverse]

metrics:
  helper:
    width: 8
    frontend_refill: mispredicts_per_cycle
    backend_refill: 3 * mispredicts_per_cycle
