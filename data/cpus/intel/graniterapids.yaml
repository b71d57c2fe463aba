title: Intel Xeon 6, Granite Rapids
checked: tables
include: [memory-graniterapids, golden-cove]
