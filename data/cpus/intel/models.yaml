- { name: skylakex, vendor: GenuineIntel, family: 6, models: 0x55 } # and Cascade Lake, Cooper Lake
- { name: icelakex, vendor: GenuineIntel, family: 6, models: "0x6a,0x6c" }
- { name: sapphirerapids, vendor: GenuineIntel, family: 6, models: "0x8f,0xcf" } # and Emerald Rapids
- { name: graniterapids, vendor: GenuineIntel, family: 6, models: "0xad,0xae" }
# With Raptor Lake and Meteor Lake.
- { name: alderlake, vendor: GenuineIntel, family: 6, models: "0x97,0x9a,0xaa,0xac,0xb7,0xba,0xbf" }
