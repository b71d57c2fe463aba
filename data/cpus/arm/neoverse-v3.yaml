title: Arm Neoverse V3
checked: tables
include: [neoverse-stalls]

metrics:
  helper:
    width: 10
