// The registers are in AMD's Processor Programming Reference, and their order in arch/x86/events/amd/ibs.c.
#include "collect/accesses/levels.h"

enum { CAN_CHECK_ADDRESS = 1 << 7, CAN_ZEN4 = 1 << 11 };
enum { DATA_BAD_INSTRUCTION = 38 };
enum { DATA2_REMOTE = 4, DATA2_OWNED = 5 };
// clang-format off
enum {
    DATA3_LOAD = 0, DATA3_STORE = 1, DATA3_TLB_MISS = 3, DATA3_L1_MISS = 7, DATA3_UNCACHED = 14, DATA3_LOCKED = 15,
    DATA3_JOINED_MISS = 16, DATA3_HAS_ADDRESS = 17, DATA3_HAS_PHYSICAL = 18, DATA3_L2_MISS = 20, DATA3_PREFETCH = 21,
    DATA3_WIDTH = 22, DATA3_LATENCY = 32,
};
// clang-format on

#define PHYSICAL_BITS ((UINT64_C(1) << 52) - 1)

static bool bit(uint64_t word, int index)
{
    return word >> index & 1;
}

static Served served_beyond_l2(uint64_t data2, bool is_zen4)
{
    Served memory = bit(data2, DATA2_REMOTE) ? SERVED_REMOTE_MEMORY : SERVED_MEMORY;
    switch ((data2 & 7) | (is_zen4 ? (data2 >> 6 & 3) << 3 : 0)) {
    case 1:
        return is_zen4 ? SERVED_L3 : SERVED_UNKNOWN;
    case 2: // before Zen 4, any cache of this node
        return is_zen4 ? SERVED_PEER_CACHE : SERVED_L3;
    case 3:
        return memory;
    case 4:
        return is_zen4 ? SERVED_UNKNOWN : SERVED_REMOTE_CACHE;
    case 5:
        return is_zen4 ? SERVED_REMOTE_CACHE : SERVED_UNKNOWN;
    case 6: // persistent memory, and that behind CXL
    case 8:
        return is_zen4 ? memory : SERVED_UNKNOWN;
    case 7:
        return SERVED_DEVICE;
    default:
        return SERVED_UNKNOWN;
    }
}

static Served served_of(uint64_t data2, uint64_t data3, bool is_zen4)
{
    if (bit(data3, DATA3_UNCACHED))
        return SERVED_DEVICE;
    if (!bit(data3, DATA3_L1_MISS))
        return SERVED_L1;
    // Zen 3's erratum 1293. The registers do not tell it from earlier cores, so those are doubted too.
    if (!is_zen4 && (bit(data3, DATA3_JOINED_MISS) || bit(data3, DATA3_PREFETCH)))
        return SERVED_UNKNOWN;
    if (!bit(data3, DATA3_L2_MISS))
        return SERVED_L2;
    return bit(data3, DATA3_LOAD) ? served_beyond_l2(data2, is_zen4) : SERVED_UNKNOWN;
}

bool ibs_read_access(Cursor raw, PerfAccess *access)
{
    enum { CONTROL, INSTRUCTION, DATA, DATA2, DATA3, ADDRESS, PHYSICAL, REGISTERS };
    uint32_t abilities = cursor_u32(&raw);
    uint64_t registers[REGISTERS];
    for (int i = 0; i < REGISTERS; i++)
        registers[i] = cursor_u64(&raw);
    uint64_t data2 = registers[DATA2], data3 = registers[DATA3];
    if (raw.failed || !(bit(data3, DATA3_LOAD) || bit(data3, DATA3_STORE)) ||
        (abilities & CAN_CHECK_ADDRESS && bit(registers[DATA], DATA_BAD_INSTRUCTION)))
        return false;

    bool is_zen4 = abilities & CAN_ZEN4;
    Served served = served_of(data2, data3, is_zen4);
    bool is_modified =
        is_zen4 && served >= SERVED_L3 && served <= SERVED_REMOTE_CACHE && !bit(data2, DATA2_OWNED);
    bool is_timed = bit(data3, DATA3_LOAD) && bit(data3, DATA3_L1_MISS) && !bit(data3, DATA3_PREFETCH);
    unsigned width = data3 >> DATA3_WIDTH & 15;
    *access = (PerfAccess){
        .address = bit(data3, DATA3_HAS_ADDRESS) ? registers[ADDRESS] : 0,
        .physical_address = bit(data3, DATA3_HAS_PHYSICAL) ? registers[PHYSICAL] & PHYSICAL_BITS : 0,
        .latency = is_timed ? (uint16_t)(data3 >> DATA3_LATENCY) : 0,
        .flags =
            (uint16_t)(served_flags(served) | (bit(data3, DATA3_LOAD) ? ACCESS_LOAD : 0) |
                       (bit(data3, DATA3_STORE) ? ACCESS_STORE : 0) |
                       (bit(data3, DATA3_LOCKED) ? ACCESS_ATOMIC : 0) |
                       (bit(data3, DATA3_L1_MISS) && served != SERVED_DEVICE ? ACCESS_L1_MISS : 0) |
                       (bit(data3, DATA3_TLB_MISS) && bit(data3, DATA3_HAS_ADDRESS) ? ACCESS_TLB_MISS : 0) |
                       (is_modified ? ACCESS_MODIFIED : 0)),
        .served = (uint8_t)served,
        .size = width && width <= 8 ? (uint8_t)(1 << (width - 1)) : 0,
    };
    return true;
}
