title: Arm Neoverse V1
checked: tables
include: [neoverse]

metrics:
  helper:
    width: 8
    frontend_refill: 4 * mispredicts_per_cycle
    backend_refill: 0
    vector_granules: 2
