title: Arm Neoverse N3
checked: tables
include: [neoverse-stalls]

metrics:
  helper:
    width: 5
  core:
    # This core counts a data barrier as an integer instruction.
    integer_share:
      { title: Integer, topic: Instruction mix, unit: ratio, formula: (dp_spec - dsb_spec) / inst_spec }

events:
  dsb_spec: core/event=0x7d/
