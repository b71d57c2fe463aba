title: Intel Xeon, Sapphire Rapids and Emerald Rapids
checked: counts
include: [memory-sapphirerapids, golden-cove]
