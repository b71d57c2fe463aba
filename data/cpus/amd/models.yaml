# The parts that AMD's own profiler supports, with the blocks that it finds in each.
- { name: zen2, vendor: AuthenticAMD, family: 0x17, models: "0x30-0x3f", lacks: umc }
- { name: zen2, vendor: AuthenticAMD, family: 0x17, models: "0x60-0x6f", lacks: "l3,df,umc" }
- { name: zen3, vendor: AuthenticAMD, family: 0x19, models: "0x00-0x0f", lacks: umc }
- { name: zen3, vendor: AuthenticAMD, family: 0x19, models: "0x20-0x2f", lacks: "l3,df,umc" }
- { name: zen4, vendor: AuthenticAMD, family: 0x19, models: "0x10-0x1f,0xa0-0xaf" }
- { name: zen4, vendor: AuthenticAMD, family: 0x19, models: "0x60-0x7f", lacks: "df,umc" }
- { name: zen4, vendor: AuthenticAMD, family: 0x19, models: "0x90-0x9f", lacks: umc }
- { name: zen5, vendor: AuthenticAMD, family: 0x1a, models: "0x00-0x2f,0x40-0x4f,0x70" }
- { name: zen5, vendor: AuthenticAMD, family: 0x1a, models: "0x60-0x63", lacks: "df,umc" }

# The rest of each generation, as Linux divides them. Their cores and L3 are the same, but no table describes
# their fabric, and EPYC's events would count something else there.
- { name: zen2, vendor: AuthenticAMD, family: 0x17, models: "0x40-0x4f,0x70-0x7f,0x90-0x91,0xa0-0xaf", lacks: "df,umc" }
- { name: zen3, vendor: AuthenticAMD, family: 0x19, models: "0x30-0x5f", lacks: "df,umc" }
- { name: zen4, vendor: AuthenticAMD, family: 0x19, models: "0x80-0x8f", lacks: "df,umc" }
- { name: zen5, vendor: AuthenticAMD, family: 0x1a, models: "0x64-0x6f,0x71-0x7f,0xd0-0xd7", lacks: "df,umc" }
