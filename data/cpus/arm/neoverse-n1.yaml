# It has no events for slots, and so no tree.
title: Arm Neoverse N1
checked: tables
include: [memory-neoverse, armv8]
