// `union perf_mem_data_src` of <linux/perf_event.h>. It gives a level both as bits and, since Linux 4.14, as
// a number.
#include "collect/accesses/levels.h"

// Newer than the headers of some systems that Sonde is built on.
enum { NUMBER_CXL = 9, NUMBER_IO = 10, SNOOPX_PEER_SHIFT = 39, HOPS_SHIFT = 43, HOPS_SAME_NODE = 1 };

static Served served_by_number(unsigned number)
{
    switch (number) {
    case PERF_MEM_LVLNUM_L1:
        return SERVED_L1;
    case PERF_MEM_LVLNUM_L2:
        return SERVED_L2;
    case PERF_MEM_LVLNUM_L3:
    case PERF_MEM_LVLNUM_L4:
        return SERVED_L3;
    case PERF_MEM_LVLNUM_ANY_CACHE:
        return SERVED_PEER_CACHE;
    case PERF_MEM_LVLNUM_RAM:
    case PERF_MEM_LVLNUM_PMEM:
    case NUMBER_CXL:
        return SERVED_MEMORY;
    case NUMBER_IO:
        return SERVED_DEVICE;
    default:
        return SERVED_UNKNOWN;
    }
}

static Served served_by_bits(unsigned bits)
{
    static const struct {
        unsigned bits;
        Served served;
    } levels[] = {
        { PERF_MEM_LVL_L1, SERVED_L1 },
        { PERF_MEM_LVL_L2, SERVED_L2 },
        { PERF_MEM_LVL_L3, SERVED_L3 },
        { PERF_MEM_LVL_LOC_RAM, SERVED_MEMORY },
        { PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, SERVED_REMOTE_MEMORY },
        { PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, SERVED_REMOTE_CACHE },
        { PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC, SERVED_DEVICE },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++)
        if (bits & levels[i].bits)
            return levels[i].served;
    return SERVED_UNKNOWN;
}

static Served served_of(uint64_t word, union perf_mem_data_src source)
{
    Served served = served_by_number(source.mem_lvl_num);
    served = served ? served : served_by_bits(source.mem_lvl);
    if (served == SERVED_DEVICE || !served)
        return served;
    // AMD's driver calls a cache of another CCX in the same node remote, at no hops.
    if (source.mem_remote && (word >> HOPS_SHIFT & 7) != HOPS_SAME_NODE)
        return served >= SERVED_MEMORY ? SERVED_REMOTE_MEMORY : SERVED_REMOTE_CACHE;
    bool is_peers = source.mem_snoop & PERF_MEM_SNOOP_HITM || word >> SNOOPX_PEER_SHIFT & 1;
    return is_peers && served <= SERVED_L3 ? SERVED_PEER_CACHE : served;
}

bool data_source_read_access(uint64_t data_source, PerfAccess *access)
{
    union perf_mem_data_src source = { .val = data_source };
    if (!(source.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
        return false;
    Served served = served_of(data_source, source);
    uint32_t flags = (source.mem_op & PERF_MEM_OP_LOAD ? ACCESS_LOAD : ACCESS_STORE) |
                     (source.mem_lock & PERF_MEM_LOCK_LOCKED ? ACCESS_ATOMIC : 0) |
                     (source.mem_dtlb & PERF_MEM_TLB_MISS ? ACCESS_TLB_MISS : 0) |
                     (source.mem_snoop & PERF_MEM_SNOOP_HITM ? ACCESS_MODIFIED : 0);
    // A fill buffer holds a line that is still on its way, from anywhere.
    if (source.mem_lvl & PERF_MEM_LVL_LFB || source.mem_lvl_num == PERF_MEM_LVLNUM_LFB)
        flags |= ACCESS_L1_MISS;
    // The level that was missed is not the one that served.
    if (source.mem_lvl & PERF_MEM_LVL_MISS && served && served <= SERVED_L3) {
        flags |= ACCESS_L1_MISS | (served == SERVED_L3 ? ACCESS_LLC_MISS : 0);
        served = SERVED_UNKNOWN;
    }
    access->flags = (uint16_t)(flags | served_flags(served));
    access->served = (uint8_t)served;
    return true;
}
