#include "collect/accesses/spe.h"

#include "collect/accesses/levels.h"

// clang-format off
enum {
    HEADER_PADDING = 0x00, HEADER_END = 0x01, HEADER_TIMESTAMP = 0x71,
    HEADER_EXTENDED = 0x20, HEADER_EVENTS = 0x42, HEADER_SOURCE = 0x43, HEADER_OPERATION = 0x48,
    HEADER_CONTEXT = 0x64, HEADER_COUNTER = 0x98, HEADER_ADDRESS = 0xb0,
};
enum { ADDRESS_PC = 0, ADDRESS_DATA = 2, ADDRESS_PHYSICAL = 3, COUNTER_TOTAL = 0 };
enum {
    EVENT_L1_ACCESS = 1 << 2, EVENT_L1_REFILL = 1 << 3, EVENT_TLB_WALK = 1 << 5,
    EVENT_LLC_ACCESS = 1 << 8, EVENT_LLC_MISS = 1 << 9, EVENT_REMOTE = 1 << 10,
};
// clang-format on

#define ADDRESS_BITS ((UINT64_C(1) << 56) - 1)

// Bit 55 chooses the kernel's half, whatever the top byte holds.
static uint64_t whole_address(uint64_t payload)
{
    return payload >> 55 & 1 ? payload | ~ADDRESS_BITS : payload & ADDRESS_BITS;
}

static void take_address(SpeRecord *record, unsigned index, uint64_t payload)
{
    if (index == ADDRESS_PC) {
        // The record before was cut off, where the buffer was full.
        if (record->parts & SPE_HAS_PC)
            *record = (SpeRecord){ 0 };
        record->parts |= SPE_HAS_PC;
        record->pc = whole_address(payload);
        record->exception_level = payload >> 61 & 3;
    } else if (index == ADDRESS_DATA) {
        record->address = whole_address(payload);
    } else if (index == ADDRESS_PHYSICAL) {
        record->physical_address = payload & ADDRESS_BITS;
    }
}

// Packets of kinds to come are skipped, as the header gives their size.
static void take_packet(SpeRecord *record, unsigned header, unsigned index, uint64_t payload)
{
    if ((header & 0xf8) == HEADER_ADDRESS) {
        take_address(record, index, payload);
    } else if ((header & 0xf8) == HEADER_COUNTER) {
        record->latency = index == COUNTER_TOTAL ? (uint16_t)payload : record->latency;
    } else if ((header & 0xcf) == HEADER_EVENTS) {
        record->events = payload;
    } else if ((header & 0xfc) == HEADER_OPERATION) {
        record->class = header & 3;
        record->operation = (uint8_t)payload;
    } else if ((header & 0xcf) == HEADER_SOURCE) {
        record->parts |= SPE_HAS_SOURCE;
        record->source = (uint16_t)payload;
    } else if ((header & 0xfc) == HEADER_CONTEXT) {
        record->parts |= SPE_HAS_CONTEXT;
        record->context = (uint32_t)payload;
    } else if (header == HEADER_TIMESTAMP) {
        record->parts |= SPE_HAS_TIME;
        record->ticks = payload;
    }
}

static uint64_t read_payload(Cursor *bytes, unsigned header)
{
    switch (header >> 4 & 3) {
    case 0:
        return cursor_u8(bytes);
    case 1:
        return cursor_u16(bytes);
    case 2:
        return cursor_u32(bytes);
    default:
        return cursor_u64(bytes);
    }
}

static void skip_padding(Cursor *bytes)
{
    while (cursor_left(bytes) && *bytes->at == HEADER_PADDING)
        bytes->at++;
}

// False if it is damaged.
static bool read_record(Cursor *bytes, SpeRecord *record)
{
    enum { FIRST_WITH_PAYLOAD = 0x40 };
    bool is_sound = true;
    for (unsigned header = HEADER_PADDING; header != HEADER_TIMESTAMP && !bytes->failed;) {
        skip_padding(bytes);
        unsigned high_index = 0;
        if ((header = cursor_u8(bytes)) == HEADER_END)
            break;
        if ((header & 0xfc) == HEADER_EXTENDED) {
            high_index = (header & 3) << 3;
            header = cursor_u8(bytes);
        }
        if (header >= FIRST_WITH_PAYLOAD)
            take_packet(record, header, high_index | (header & 7), read_payload(bytes, header));
        else
            is_sound &= header == HEADER_PADDING;
    }
    return is_sound;
}

bool spe_next(Cursor *bytes, SpeRecord *record, uint64_t *damaged)
{
    for (;; ++*damaged) {
        skip_padding(bytes);
        Cursor ahead = *bytes;
        *record = (SpeRecord){ 0 };
        bool is_sound = read_record(&ahead, record);
        if (ahead.failed)
            return false;
        *bytes = ahead;
        if (is_sound)
            return true;
    }
}

// The lists are those of tools/perf/util/arm-spe.c in Linux.
SpeSources spe_sources_of_core(uint32_t implementer, uint32_t part)
{
    static const struct {
        uint32_t implementer, part;
        SpeSources sources;
    } cores[] = {
        { 0x41, 0xd0c, SPE_SOURCES_NEOVERSE }, { 0x41, 0xd49, SPE_SOURCES_NEOVERSE },
        { 0x41, 0xd40, SPE_SOURCES_NEOVERSE }, { 0x41, 0xd4f, SPE_SOURCES_NEOVERSE },
        { 0x41, 0xd84, SPE_SOURCES_NEOVERSE }, { 0xc0, 0xac4, SPE_SOURCES_AMPERE },
        { 0x48, 0xd06, SPE_SOURCES_HIP12 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cores); i++)
        if (cores[i].implementer == implementer && cores[i].part == part)
            return cores[i].sources;
    return SPE_SOURCES_UNKNOWN;
}

static Served served_by_source(SpeSources sources, unsigned source)
{
    // clang-format off
    static const uint8_t meanings[][19] = {
        [SPE_SOURCES_NEOVERSE] = {
            [0] = SERVED_L1, [8] = SERVED_L2, [9] = SERVED_PEER_CACHE, [10] = SERVED_PEER_CACHE, [11] = SERVED_L3,
            [12] = SERVED_PEER_CACHE, [13] = SERVED_REMOTE_CACHE, [14] = SERVED_MEMORY },
        [SPE_SOURCES_AMPERE] = {
            [0] = SERVED_PEER_CACHE, [3] = SERVED_L3, [5] = SERVED_REMOTE_CACHE, [7] = SERVED_MEMORY,
            [8] = SERVED_L1, [9] = SERVED_L2 },
        [SPE_SOURCES_HIP12] = {
            [0] = SERVED_PEER_CACHE, SERVED_PEER_CACHE, SERVED_L3, SERVED_L3, SERVED_PEER_CACHE, SERVED_PEER_CACHE,
            SERVED_REMOTE_CACHE, SERVED_REMOTE_CACHE, SERVED_MEMORY, SERVED_REMOTE_MEMORY, [13] = SERVED_DEVICE,
            [16] = SERVED_L2, SERVED_L2, SERVED_L1 },
    };
    // clang-format on
    return source < sizeof *meanings ? meanings[sources][source] : SERVED_UNKNOWN;
}

static Served served_by_events(uint64_t events)
{
    if (events & EVENT_REMOTE)
        return events & EVENT_LLC_MISS ? SERVED_REMOTE_MEMORY : SERVED_REMOTE_CACHE;
    if (events & EVENT_LLC_ACCESS || events & EVENT_LLC_MISS)
        return events & EVENT_LLC_MISS ? SERVED_MEMORY : SERVED_L3;
    if (events & EVENT_L1_REFILL)
        return SERVED_UNKNOWN;
    return events & EVENT_L1_ACCESS ? SERVED_L1 : SERVED_UNKNOWN;
}

static uint32_t flags_of(const SpeRecord *record)
{
    enum { STORE = 1, EXTENDED_MASK = 0xe2, EXTENDED = 0x02, ATOMIC = 4, EXCLUSIVE = 8 };
    unsigned operation = record->operation;
    bool is_atomic = (operation & EXTENDED_MASK) == EXTENDED && operation & (ATOMIC | EXCLUSIVE);
    return (operation & STORE ? ACCESS_STORE : ACCESS_LOAD) | (is_atomic ? ACCESS_ATOMIC : 0) |
           (record->events & EVENT_L1_REFILL ? ACCESS_L1_MISS : 0) |
           (record->events & EVENT_LLC_MISS ? ACCESS_LLC_MISS : 0) |
           (record->events & EVENT_TLB_WALK ? ACCESS_TLB_MISS : 0) |
           (record->events & EVENT_REMOTE ? ACCESS_REMOTE : 0);
}

static PerfAccess access_of(const SpeRecord *record, SpeSources sources)
{
    uint32_t flags = flags_of(record);
    // The source of a store says nothing.
    bool has_source = record->parts & SPE_HAS_SOURCE && flags & ACCESS_LOAD;
    Served served = has_source ? served_by_source(sources, record->source) : SERVED_UNKNOWN;
    // Odd values are those of modified lines.
    if (served && sources == SPE_SOURCES_HIP12 && record->source & 1 && served < SERVED_MEMORY)
        flags |= ACCESS_MODIFIED;
    // Neoverse's "remote" is anything on the other chip, and only the events say more.
    if (!served ||
        (served == SERVED_REMOTE_CACHE && sources == SPE_SOURCES_NEOVERSE && flags & ACCESS_LLC_MISS))
        served = served ? SERVED_REMOTE_MEMORY : served_by_events(record->events);
    if (served == SERVED_MEMORY && flags & ACCESS_REMOTE)
        served = SERVED_REMOTE_MEMORY;
    return (PerfAccess){ record->address, record->physical_address, record->latency,
                         (uint16_t)(flags | served_flags(served)), (uint8_t)served };
}

bool spe_to_sample(const SpeRecord *record, SpeSources sources, PerfRecord *sample)
{
    if (record->class != SPE_LOAD_OR_STORE || !(record->parts & SPE_HAS_PC))
        return false;
    sample->type = PERF_RECORD_SAMPLE;
    sample->misc = record->exception_level ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    sample->pid = TASK_ID_NONE;
    sample->tid = record->parts & SPE_HAS_CONTEXT ? record->context : TASK_ID_NONE;
    sample->sample.ip = record->pc;
    sample->sample.access = access_of(record, sources);
    return true;
}
