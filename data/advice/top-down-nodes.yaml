# What the nodes of any CPU's pipeline tree mean, by name. A config's own keys go before these, and a node without
# `advice` or `finding` takes its nearest ancestor's. docs/top-down.md describes the keys.

nodes:
  Retiring:
    useful: true
    finding: retiring
    meaning: Slots that did work which the program asked for.
    advice: >-
      The pipeline is well used, so gains must come from fewer instructions: a better algorithm, vector code
      (-O3 -march=native, then -fopt-info-vec-missed), less copying. A loop that spins on a lock retires well too.
  Light Operations: &light
    meaning: Instructions that take one operation each.
  Fast Path: *light
  Heavy Operations: &heavy
    meaning: Instructions that take several operations, or microcode.
    advice: >-
      Look for gathers and scatters, short 'rep movs', and integer division. If the code computes with very small
      numbers, flush denormals to zero.
  Microcode: *heavy

  Bad Speculation:
    finding: bad-speculation
    meaning: Slots spent on work that was thrown away, and on recovering from it.
    advice: &branches >-
      Find the branches that are mispredicted. Replace those that depend on data with conditional moves, tables or
      vector code, or sort the data so that they become regular. -fprofile-use helps with the rest.
  Branch Mispredicts:
    meaning: The core went down the wrong side of a branch.
  Indirect Branch:
    meaning: The core guessed the wrong target of a jump through a pointer or a table.
    advice: Group objects by type before calling their virtual functions, or test for the common target first.
  Push Branch:
    meaning: The core guessed the wrong target of a call.
  Pop Branch:
    meaning: The core guessed the wrong target of a return.
    advice: Flatten deep recursion, and keep longjmp, exceptions and coroutine switches out of hot code.
  Other Branch:
    meaning: The core guessed a conditional branch wrongly.
  Machine Clears:
    meaning: The pipeline was emptied for another cause than a branch, such as a clash in the order of memory accesses.
    advice: &clears >-
      Look for data that one thread writes while others read it, as with false sharing: give each thread's data a
      cache line of its own. Code that is rewritten while it runs does the same.
  Nuke Flush:
    meaning: A load ran ahead of a store that it depended on.
  Other Flush:
    meaning: Barriers, exceptions and changes to the core's state emptied the pipeline.

  Frontend Bound:
    finding: frontend-bound
    meaning: Slots left empty because no instruction had been fetched and decoded.
    advice: >-
      Make the hot code smaller and more contiguous: build with -fprofile-use and -flto, or reorder the binary with
      BOLT. Inline and unroll less where it bloats the code.
  Fetch Latency Bound:
    meaning: Whole cycles in which the front end delivered nothing.
  Fetch Bandwidth Bound:
    meaning: Cycles in which the front end delivered less than the core could take.
    advice: >-
      Taken branches cut fetches short. Build with -fprofile-use so that hot paths fall through, and unroll or
      align very short loops.
  Fetch Core Bound:
    meaning: The front end was held up by its own workings.
  Fetch Flush:
    meaning: The front end was refilling after a flush.
    advice: *branches
  Fetch Flow:
    meaning: The front end waited for its branch predictor.
  Fetch Memory Bound:
    meaning: The front end waited for code to come from memory.
  ICache Miss:
    meaning: The code was not in the instruction cache.
  Code from L2:
    meaning: The code came from L2.
  Code from beyond L2:
    meaning: The code came from L3 or DRAM.
  ITLB Miss:
    meaning: The code's page was not in the instruction TLB.
    advice: >-
      Put the code on huge pages, and pack the hot functions together with -fprofile-use or BOLT. Linking statically
      spreads it over fewer pages.
  BP_Misp_Flush:
    meaning: The front end was refilling after a mispredicted branch.
    advice: *branches
  OoO Flush:
    meaning: The front end was refilling after a machine clear.
    advice: *clears
  Static Predictor Flush:
    meaning: The decoder redirected the fetch, at a branch that the predictor did not know.

  Backend Bound:
    finding: backend-bound
    meaning: Slots left empty because the core had no room for more work.
    advice: >-
      The core waits for data or for its execution units. If 'sonde memory' shows many misses, improve the locality
      of the data. Otherwise shorten the chains of dependent instructions.
  Core Bound:
    finding: core-bound
    meaning: The core waited for its execution units, or for the results of earlier instructions.
    advice: >-
      Shorten the chains of dependent instructions, for example with several accumulators, and vectorise the hot
      loops. Take divisions and square roots out of them.
  FDIV Stall:
    meaning: The core waited for a floating-point division or square root.
    advice: Multiply by a reciprocal that is computed once, or use single precision where it is enough.
  DIV Stall:
    meaning: The core waited for a division.
    advice: Make the divisor a constant or a power of two, or multiply by a reciprocal that is computed once.
  FSU Stall:
    meaning: The core waited for its floating-point and vector unit.
  Rename Stall:
    meaning: The core ran out of registers to rename to.
  Resource Bound:
    meaning: A queue of the core was full, behind an instruction that took long.
  Sync_stall:
    meaning: An instruction had to wait for all those before it.
  Rob_stall:
    meaning: The reorder buffer was full.
  Ptag_stall:
    meaning: No physical register was free.
  MapQ_stall:
    meaning: The queue of register mappings was full.
  SaveOpQ_stall:
    meaning: The queue of saved operations was full.
  PCBuf_stall:
    meaning: The buffer of instruction addresses was full.
  Other_stall:
    meaning: Another of the core's queues was full.
  Exe Ports Util:
    meaning: Too few instructions were ready to keep the execution ports busy.
  0 ports serialize:
    meaning: No port was busy, behind a barrier or a system instruction.
    advice: Use fewer barriers and atomic operations, and weaker memory orders where they are enough.
  0 ports non serialize: { meaning: No port was busy. }
  1 ports: { meaning: One port was busy. }
  2 ports: { meaning: Two ports were busy. }
  3 ports: { meaning: Three ports were busy. }
  4 ports: { meaning: Four ports were busy. }
  5 ports: { meaning: Five ports were busy. }
  6p ports: { meaning: Six or more ports were busy. }

  Memory Bound:
    finding: memory-bound
    meaning: The core waited for loads or stores.
    advice: >-
      Touch less memory, and in order: walk arrays along their rows, keep the hot fields of a structure together,
      and work on blocks that fit the cache.
  DCache Miss:
    meaning: The core waited for data that was not in L1.
  L1 Bound:
    meaning: Loads were slow although they did not miss L1.
    advice: >-
      Look for chains of pointers, loads that follow a store of another size to the same place, misaligned data,
      and atomic operations. With a large heap, try huge pages.
  DTLB:
    meaning: The data's page was not in the TLB.
    advice: Put the large arrays on huge pages, with madvise(MADV_HUGEPAGE) or GLIBC_TUNABLES=glibc.malloc.hugetlb=1.
  Misalign:
    meaning: An access crossed a boundary of alignment.
    advice: Align the data to the size of its accesses, and unpack packed structures.
  Resource Full:
    meaning: A queue of the load unit was full.
  Instruction Type:
    meaning: The kind of access was slow, as atomic and ordered ones are.
  Forward hazard:
    meaning: A load waited for an earlier store to the same place.
    advice: Keep the value in a register, or read it back with the size and at the address that it was written with.
  Structure hazard:
    meaning: Accesses competed for one part of the cache.
  L1 Pipeline:
    meaning: Loads took the usual time of L1, and the next instruction needed their result.
  L2 Bound:
    meaning: The core waited for data from L2.
    advice: Work on blocks that fit L1, and avoid strides that are a large power of two.
  buffer pending: { meaning: A request waited for a buffer of L2. }
  snoop pending: { meaning: A request waited for another core's snoop. }
  Arb idle: { meaning: A request waited for its turn at L2. }
  L2 Pipeline: { meaning: Loads took the usual time of L2. }
  L3 Bound:
    meaning: The core waited for data from L3, or from another core's cache.
    advice: Work on blocks that fit L2, and look for data that several threads write.
  DRAM Bound:
    meaning: The core waited for data from DRAM.
    advice: &far >-
      Shrink the working set, walk it in order so that it is prefetched, and reuse each block while it is in the
      cache. 'sonde memory' shows whether the channels are saturated, or the memory is on another node.
  L3 or DRAM Bound:
    meaning: The core waited for data from beyond L2.
    advice: *far
  Store Bound:
    meaning: The core waited for room for its stores.
    advice: >-
      Write fewer arrays in one loop, and whole cache lines at a time. Keep different threads' data on different
      lines.
  SCA: { meaning: A store waited for its cache line. }
  Head: { meaning: A store waited at the head of its queue. }
  Order: { meaning: A store waited for earlier accesses. }
  Store Other: { meaning: A store waited for another cause. }

  SMT Contention:
    finding: smt-contention
    meaning: Slots that went to the core's other thread.
    advice: >-
      That is the price of sharing a core, and often worth it. If each thread's speed matters, run one thread on
      each core.

# Where a tree has only one level, or there is none, these metrics are shown too. One above `high`, which is a rule
# of thumb, gives the finding and the advice of the node that it is `like`.
rates:
  frontend_stall_share: { high: 0.3, like: Frontend Bound, only_without_tree: true }
  backend_stall_share: { high: 0.5, like: Backend Bound, only_without_tree: true }
  branch_miss_share: {}
  branch_mpki: { high: 10, like: Bad Speculation }
  l1i_mpki: { high: 20, like: Frontend Bound }
  l1d_mpki: { high: 50, like: Memory Bound }
  l2_mpki: { high: 20, like: Memory Bound }
  llc_mpki: { high: 5, like: DRAM Bound, finding: memory-bound }
  itlb_mpki: { high: 1, like: ITLB Miss, finding: frontend-bound }
  dtlb_mpki: { high: 2, like: DTLB, finding: memory-bound }
