// The layouts are in the comments of <linux/perf_event.h>.
#include "collect/perf_record.h"

// Newer than the headers of some systems that Sonde is built on.
enum {
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
    MISC_HAS_BUILD_ID = 1 << 14,
    BRANCH_HW_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19
};

enum { WORD = 8, BUILD_ID_BYTES_MAX = 20 };

static uint64_t word_if(Cursor *cursor, uint64_t wanted, uint64_t otherwise)
{
    return wanted ? cursor_u64(cursor) : otherwise;
}

static Cursor take_words(Cursor *cursor, uint64_t count, uint64_t words_each)
{
    return cursor_split(cursor, MIN(count, UINT32_MAX) * words_each * WORD);
}

static void read_task(Cursor *cursor, PerfRecord *record)
{
    record->pid = cursor_u32(cursor);
    record->tid = cursor_u32(cursor);
}

static void skip_counts(Cursor *cursor, uint64_t format)
{
    uint64_t count = word_if(cursor, format & PERF_FORMAT_GROUP, 1);
    uint64_t times = format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING);
    take_words(cursor, (uint64_t)__builtin_popcountll(times), 1);
    take_words(cursor, count, 1 + (uint64_t)__builtin_popcountll(format & (PERF_FORMAT_ID | PERF_READ_LOST)));
}

static void skip_branches(Cursor *cursor, uint64_t type)
{
    uint64_t count = cursor_u64(cursor);
    word_if(cursor, type & BRANCH_HW_INDEX, 0);
    take_words(cursor, count, type & BRANCH_COUNTERS ? 4 : 3);
}

static void parse_user_state(Cursor *cursor, const struct perf_event_attr *attribute, PerfSample *sample)
{
    sample->register_abi = word_if(cursor, attribute->sample_type & PERF_SAMPLE_REGS_USER, 0);
    if (sample->register_abi) {
        sample->register_mask = attribute->sample_regs_user;
        sample->registers = take_words(cursor, (uint64_t)__builtin_popcountll(sample->register_mask), 1);
    }
    uint64_t room = word_if(cursor, attribute->sample_type & PERF_SAMPLE_STACK_USER, 0);
    Cursor copy = cursor_split(cursor, room);
    sample->stack = cursor_split(&copy, word_if(cursor, room, 0));
}

static void parse_access(Cursor *cursor, const struct perf_event_attr *attribute, PerfSample *sample)
{
    uint64_t type = attribute->sample_type;
    sample->access.latency = (uint32_t)word_if(cursor, type & (PERF_SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), 0);
    sample->data_source = word_if(cursor, type & PERF_SAMPLE_DATA_SRC, 0);
    word_if(cursor, type & PERF_SAMPLE_TRANSACTION, 0);
    if (word_if(cursor, type & PERF_SAMPLE_REGS_INTR, 0))
        take_words(cursor, (uint64_t)__builtin_popcountll(attribute->sample_regs_intr), 1);
    sample->access.physical_address = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR, 0);
}

static void parse_sample(Cursor *cursor, const struct perf_event_attr *attribute, PerfRecord *record)
{
    uint64_t type = attribute->sample_type;
    PerfSample *sample = &record->sample;
    record->id = word_if(cursor, type & PERF_SAMPLE_IDENTIFIER, 0);
    sample->ip = word_if(cursor, type & PERF_SAMPLE_IP, 0);
    if (type & PERF_SAMPLE_TID)
        read_task(cursor, record);
    record->time_ns = word_if(cursor, type & PERF_SAMPLE_TIME, 0);
    sample->access.address = word_if(cursor, type & PERF_SAMPLE_ADDR, 0);
    record->id = word_if(cursor, type & PERF_SAMPLE_ID, record->id);
    word_if(cursor, type & PERF_SAMPLE_STREAM_ID, 0);
    record->cpu = (uint32_t)word_if(cursor, type & PERF_SAMPLE_CPU, record->cpu);
    sample->period =
        word_if(cursor, type & PERF_SAMPLE_PERIOD, attribute->freq ? 1 : attribute->sample_period);
    if (type & PERF_SAMPLE_READ)
        skip_counts(cursor, attribute->read_format);
    sample->callchain = take_words(cursor, word_if(cursor, type & PERF_SAMPLE_CALLCHAIN, 0), 1);
    if (type & PERF_SAMPLE_RAW)
        sample->raw = cursor_split(cursor, cursor_u32(cursor));
    if (type & PERF_SAMPLE_BRANCH_STACK)
        skip_branches(cursor, attribute->branch_sample_type);
    parse_user_state(cursor, attribute, sample);
    parse_access(cursor, attribute, sample);
}

static bool parse_traced(const struct perf_event_header *header, const void *bytes, PerfRecord *record)
{
    TracedSample traced;
    if (header->size < sizeof traced)
        return false;
    memcpy(&traced, bytes, sizeof traced);
    *record =
        (PerfRecord){ PERF_RECORD_SAMPLE, header->misc,
                      TASK_ID_NONE,       traced.tid,
                      traced.cpu,         traced.time_ns,
                      traced.id,          .sample = { traced.ip, traced.period, .access = traced.access } };
    return true;
}

// Every other record ends in some of a sample's fields. They are cut off `cursor`.
static void parse_trailer(Cursor *cursor, uint64_t type, PerfRecord *record)
{
    uint64_t present = type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                               PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
    Cursor trailer = *cursor;
    *cursor = cursor_split(&trailer, cursor_left(cursor) - (uint64_t)__builtin_popcountll(present) * WORD);
    if (type & PERF_SAMPLE_TID)
        read_task(&trailer, record);
    record->time_ns = word_if(&trailer, type & PERF_SAMPLE_TIME, 0);
    record->id = word_if(&trailer, type & PERF_SAMPLE_ID, 0);
    word_if(&trailer, type & PERF_SAMPLE_STREAM_ID, 0);
    record->cpu = (uint32_t)word_if(&trailer, type & PERF_SAMPLE_CPU, record->cpu);
    record->id = word_if(&trailer, type & PERF_SAMPLE_IDENTIFIER, record->id);
}

static void parse_mapping(Cursor *cursor, PerfRecord *record)
{
    PerfMapping *mapping = &record->mapping;
    read_task(cursor, record);
    mapping->start = cursor_u64(cursor);
    mapping->size = cursor_u64(cursor);
    mapping->file_offset = cursor_u64(cursor);
    mapping->is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        if (record->misc & MISC_HAS_BUILD_ID) {
            uint8_t size = (uint8_t)cursor_u32(cursor);
            Cursor room = cursor_split(cursor, BUILD_ID_BYTES_MAX);
            mapping->build_id = cursor_split(&room, size);
        } else {
            cursor_u64(cursor); // the device, which stat() gives differently on overlayfs and Btrfs
            mapping->inode = cursor_u64(cursor);
            mapping->generation = cursor_u64(cursor);
        }
        cursor_u64(cursor); // protection and flags
    }
    mapping->path = cursor_string(cursor);
}

static void parse_side_band(Cursor *cursor, PerfRecord *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        parse_mapping(cursor, record);
        break;
    case PERF_RECORD_COMM:
        read_task(cursor, record);
        record->name = cursor_string(cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        record->pid = cursor_u32(cursor);
        record->parent.pid = cursor_u32(cursor);
        record->tid = cursor_u32(cursor);
        record->parent.tid = cursor_u32(cursor);
        break;
    case PERF_RECORD_LOST:
        cursor_u64(cursor); // the event that found room again, which need not be one that lost
        record->lost = cursor_u64(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = cursor_u64(cursor);
        break;
    case PERF_RECORD_AUX:
        take_words(cursor, 2, 1); // where its bytes lie
        record->aux_flags = cursor_u64(cursor);
        break;
    case RECORD_TYPE_GAP:
        record->until_ns = cursor_u64(cursor);
        break;
    default:
        break;
    }
}

bool perf_record_parse(const struct perf_event_attr *attribute, const void *bytes, PerfRecord *record)
{
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    if (header.type == RECORD_TYPE_TRACED)
        return parse_traced(&header, bytes, record);
    memset(record, 0, sizeof *record);
    record->type = header.type;
    record->misc = header.misc;
    record->cpu = UINT32_MAX;

    Cursor cursor = cursor_over(bytes, header.size);
    cursor_take(&cursor, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) {
        parse_sample(&cursor, attribute, record);
    } else {
        if (attribute->sample_id_all)
            parse_trailer(&cursor, attribute->sample_type, record);
        parse_side_band(&cursor, record);
    }
    return !cursor.failed;
}

uint64_t perf_register_mask(Architecture architecture)
{
    return architecture == ARCHITECTURE_X86_64 ? 0xff01ff : (UINT64_C(1) << 33) - 1;
}

bool perf_sample_registers(const PerfSample *sample, Architecture architecture, Registers *registers)
{
    // DWARF's numbers in the order of the kernel's <asm/perf_regs.h>. On AArch64 the two agree.
    enum { PC = REGISTER_COUNT, OTHER };
    static const uint8_t x86_numbers[] = { 0,     3,     2,     1,     4, 5, 6,  7,  PC, OTHER, OTHER, OTHER,
                                           OTHER, OTHER, OTHER, OTHER, 8, 9, 10, 11, 12, 13,    14,    15 };
    if (!sample->register_mask)
        return false;
    *registers = (Registers){ .architecture = architecture, .interrupted = true };
    Cursor values = sample->registers;
    for (uint64_t mask = sample->register_mask; mask; mask &= mask - 1) {
        size_t number = (size_t)__builtin_ctzll(mask);
        if (architecture == ARCHITECTURE_X86_64)
            number = number < sizeof x86_numbers ? x86_numbers[number] : OTHER;
        uint64_t value = cursor_u64(&values);
        if (number < REGISTER_COUNT)
            registers->values[number] = value;
        else if (number == PC)
            registers->pc = value;
        else if (number == ARM_VG)
            registers->vector_granules = (uint32_t)value;
    }
    return registers->pc;
}
