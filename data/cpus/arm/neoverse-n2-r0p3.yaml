title: Arm Neoverse N2, from r0p3
checked: tables
include: [neoverse-v2]

metrics:
  helper:
    width: 5
