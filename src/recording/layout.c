#include "recording/layout.h"

#include "recording/hpc_records.h"

#include <libdeflate.h>
#include <string.h>

#define NUMBER(Type, member, coding)                                \
    {                                                               \
        offsetof(Type, member), sizeof(((Type *)0)->member), coding \
    }
#define REFERENCE(Type, member, coding, kind)                  \
    {                                                          \
        offsetof(Type, member), sizeof(Id), coding, true, kind \
    }
#define TEXT(Type, member) REFERENCE(Type, member, CODING_FRESH, RECORD_TEXT)

// clang-format off
const Layout layouts[RECORD_KIND_COUNT] = {
    [RECORD_TEXT] = { sizeof(TextRecord), {
        NUMBER(TextRecord, size, CODING_PLAIN) }, .has_bytes = true },
    [RECORD_MODULE] = { sizeof(ModuleRecord), {
        TEXT(ModuleRecord, path),
        TEXT(ModuleRecord, build_id),
        NUMBER(ModuleRecord, kind, CODING_PLAIN) } },
    [RECORD_SYMBOL] = { sizeof(SymbolRecord), {
        REFERENCE(SymbolRecord, module, CODING_PLAIN, RECORD_MODULE),
        TEXT(SymbolRecord, name),
        NUMBER(SymbolRecord, start, CODING_DELTA),
        NUMBER(SymbolRecord, size, CODING_PLAIN) } },
    [RECORD_FRAME] = { sizeof(FrameRecord), {
        REFERENCE(FrameRecord, symbol, CODING_FRESH, RECORD_SYMBOL),
        NUMBER(FrameRecord, offset, CODING_PLAIN) } },
    [RECORD_STACK] = { sizeof(StackRecord), {
        REFERENCE(StackRecord, parent, CODING_FRESH, RECORD_STACK),
        REFERENCE(StackRecord, frame, CODING_FRESH, RECORD_FRAME) } },
    [RECORD_FUNCTION] = { sizeof(FunctionRecord), {
        TEXT(FunctionRecord, name),
        TEXT(FunctionRecord, file),
        NUMBER(FunctionRecord, line, CODING_PLAIN) } },
    // See location_encode().
    [RECORD_LOCATION] = { sizeof(LocationRecord), {
        REFERENCE(LocationRecord, caller, CODING_FRESH, RECORD_LOCATION),
        REFERENCE(LocationRecord, function, CODING_FRESH, RECORD_FUNCTION),
        NUMBER(LocationRecord, file, CODING_PLAIN),
        NUMBER(LocationRecord, line, CODING_PLAIN) } },
    [RECORD_PLACE] = { sizeof(PlaceRecord), {
        REFERENCE(PlaceRecord, frame, CODING_DELTA, RECORD_FRAME),
        REFERENCE(PlaceRecord, location, CODING_FRESH, RECORD_LOCATION),
        NUMBER(PlaceRecord, flags, CODING_PLAIN) } },
    [RECORD_THREAD] = { sizeof(ThreadRecord), {
        NUMBER(ThreadRecord, pid, CODING_DELTA),
        NUMBER(ThreadRecord, tid, CODING_DELTA),
        TEXT(ThreadRecord, name) } },
    [RECORD_SOURCE_LINE] = { sizeof(SourceLineRecord), {
        TEXT(SourceLineRecord, file),
        NUMBER(SourceLineRecord, line, CODING_DELTA),
        TEXT(SourceLineRecord, text),
        REFERENCE(SourceLineRecord, module, CODING_PLAIN, RECORD_MODULE) } },
    [RECORD_CODE] = { sizeof(CodeRecord), {
        REFERENCE(CodeRecord, symbol, CODING_PLAIN, RECORD_SYMBOL),
        NUMBER(CodeRecord, offset, CODING_PLAIN),
        TEXT(CodeRecord, bytes) } },
    [RECORD_NOTE] = { sizeof(NoteRecord), {
        TEXT(NoteRecord, text) } },
    [RECORD_CHECKPOINT] = { sizeof(CheckpointRecord), {
        NUMBER(CheckpointRecord, time_ns, CODING_DELTA),
        NUMBER(CheckpointRecord, cpu_ns, CODING_DELTA),
        NUMBER(CheckpointRecord, system_ns, CODING_DELTA),
        NUMBER(CheckpointRecord, lost, CODING_DELTA),
        NUMBER(CheckpointRecord, throttles, CODING_DELTA),
        NUMBER(CheckpointRecord, tasks, CODING_DELTA),
        NUMBER(CheckpointRecord, runnable_ns, CODING_DELTA) } },
    [RECORD_SAMPLE] = { sizeof(SampleRecord), {
        NUMBER(SampleRecord, time_ns, CODING_TIME),
        NUMBER(SampleRecord, weight, CODING_DELTA),
        REFERENCE(SampleRecord, stack, CODING_FRESH, RECORD_STACK),
        REFERENCE(SampleRecord, thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(SampleRecord, cpu, CODING_PLAIN),
        NUMBER(SampleRecord, event, CODING_PLAIN) }, CHUNK_SAMPLES },
    [RECORD_SERIES] = { sizeof(SeriesRecord), {
        TEXT(SeriesRecord, name),
        TEXT(SeriesRecord, instance),
        TEXT(SeriesRecord, source),
        REFERENCE(SeriesRecord, thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(SeriesRecord, cpu, CODING_PLAIN),
        NUMBER(SeriesRecord, kind, CODING_PLAIN),
        NUMBER(SeriesRecord, group, CODING_PLAIN),
        NUMBER(SeriesRecord, scale, CODING_PLAIN) } },
    [RECORD_READING] = { sizeof(ReadingRecord), {
        NUMBER(ReadingRecord, time_ns, CODING_DELTA),
        NUMBER(ReadingRecord, span_ns, CODING_DELTA),
        REFERENCE(ReadingRecord, series, CODING_DELTA, RECORD_SERIES),
        NUMBER(ReadingRecord, value, CODING_SIGNED),
        NUMBER(ReadingRecord, enabled_ns, CODING_DELTA),
        NUMBER(ReadingRecord, running_ns, CODING_DELTA) }, CHUNK_READINGS },
    [RECORD_LOCK] = { sizeof(LockRecord), {
        NUMBER(LockRecord, pid, CODING_DELTA),
        NUMBER(LockRecord, kind, CODING_PLAIN),
        REFERENCE(LockRecord, variable, CODING_FRESH, RECORD_SYMBOL),
        NUMBER(LockRecord, offset, CODING_PLAIN),
        REFERENCE(LockRecord, made, CODING_FRESH, RECORD_FRAME),
        REFERENCE(LockRecord, first, CODING_FRESH, RECORD_STACK) } },
    [RECORD_LOCK_USE] = { sizeof(LockUseRecord), {
        NUMBER(LockUseRecord, time_ns, CODING_DELTA),
        REFERENCE(LockUseRecord, lock, CODING_DELTA, RECORD_LOCK),
        NUMBER(LockUseRecord, waits, CODING_PLAIN),
        NUMBER(LockUseRecord, waited_ns, CODING_PLAIN),
        NUMBER(LockUseRecord, longest_ns, CODING_PLAIN),
        NUMBER(LockUseRecord, holds, CODING_PLAIN),
        NUMBER(LockUseRecord, held_ns, CODING_PLAIN),
        NUMBER(LockUseRecord, mutex_waits, CODING_PLAIN),
        NUMBER(LockUseRecord, most_waiters, CODING_PLAIN),
        NUMBER(LockUseRecord, stuck_ns, CODING_PLAIN) }, CHUNK_SAMPLES },
    [RECORD_LOCK_STACK] = { sizeof(LockStackRecord), {
        NUMBER(LockStackRecord, time_ns, CODING_DELTA),
        REFERENCE(LockStackRecord, lock, CODING_DELTA, RECORD_LOCK),
        NUMBER(LockStackRecord, role, CODING_PLAIN),
        REFERENCE(LockStackRecord, stack, CODING_FRESH, RECORD_STACK),
        NUMBER(LockStackRecord, waited_ns, CODING_PLAIN),
        NUMBER(LockStackRecord, holds, CODING_PLAIN),
        NUMBER(LockStackRecord, held_ns, CODING_PLAIN),
        NUMBER(LockStackRecord, for_long_ns, CODING_PLAIN) }, CHUNK_SAMPLES },
    [RECORD_SPAN] = { sizeof(SpanRecord), {
        NUMBER(SpanRecord, time_ns, CODING_DELTA),
        NUMBER(SpanRecord, length_ns, CODING_PLAIN),
        NUMBER(SpanRecord, earlier_ns, CODING_PLAIN),
        REFERENCE(SpanRecord, thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(SpanRecord, state, CODING_PLAIN),
        NUMBER(SpanRecord, end, CODING_PLAIN),
        NUMBER(SpanRecord, cpu, CODING_PLAIN),
        NUMBER(SpanRecord, moved_from, CODING_PLAIN),
        REFERENCE(SpanRecord, stack, CODING_FRESH, RECORD_STACK),
        REFERENCE(SpanRecord, waker, CODING_FRESH, RECORD_THREAD) }, CHUNK_SAMPLES },
    [RECORD_SYSCALLS] = { sizeof(SyscallsRecord), {
        NUMBER(SyscallsRecord, time_ns, CODING_DELTA),
        REFERENCE(SyscallsRecord, thread, CODING_FRESH, RECORD_THREAD),
        TEXT(SyscallsRecord, name),
        NUMBER(SyscallsRecord, calls, CODING_PLAIN),
        NUMBER(SyscallsRecord, errors, CODING_PLAIN),
        NUMBER(SyscallsRecord, total_ns, CODING_PLAIN),
        NUMBER(SyscallsRecord, longest_ns, CODING_PLAIN) }, CHUNK_SAMPLES },
    [RECORD_OBJECT] = { sizeof(ObjectRecord), {
        NUMBER(ObjectRecord, pid, CODING_DELTA),
        NUMBER(ObjectRecord, kind, CODING_PLAIN),
        REFERENCE(ObjectRecord, variable, CODING_FRESH, RECORD_SYMBOL),
        TEXT(ObjectRecord, name),
        REFERENCE(ObjectRecord, made, CODING_FRESH, RECORD_STACK),
        REFERENCE(ObjectRecord, thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(ObjectRecord, start, CODING_DELTA),
        NUMBER(ObjectRecord, size, CODING_PLAIN) } },
    [RECORD_ACCESS] = { sizeof(AccessRecord), {
        NUMBER(AccessRecord, sample.time_ns, CODING_TIME),
        NUMBER(AccessRecord, sample.weight, CODING_DELTA),
        REFERENCE(AccessRecord, sample.stack, CODING_FRESH, RECORD_STACK),
        REFERENCE(AccessRecord, sample.thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(AccessRecord, sample.cpu, CODING_PLAIN),
        NUMBER(AccessRecord, sample.event, CODING_PLAIN),
        NUMBER(AccessRecord, address, CODING_DELTA),
        NUMBER(AccessRecord, stride, CODING_SIGNED),
        NUMBER(AccessRecord, size, CODING_PLAIN),
        NUMBER(AccessRecord, latency, CODING_PLAIN),
        NUMBER(AccessRecord, served, CODING_PLAIN),
        NUMBER(AccessRecord, flags, CODING_PLAIN),
        NUMBER(AccessRecord, node, CODING_DELTA),
        REFERENCE(AccessRecord, object, CODING_FRESH, RECORD_OBJECT) }, CHUNK_SAMPLES },
    [RECORD_RANK] = { sizeof(RankRecord), {
        NUMBER(RankRecord, time_ns, CODING_DELTA),
        NUMBER(RankRecord, pid, CODING_DELTA),
        NUMBER(RankRecord, rank, CODING_PLAIN),
        NUMBER(RankRecord, ranks, CODING_PLAIN),
        NUMBER(RankRecord, stage, CODING_PLAIN),
        TEXT(RankRecord, library),
        TEXT(RankRecord, cpus),
        NUMBER(RankRecord, began_ns, CODING_PLAIN),
        NUMBER(RankRecord, initialised_ns, CODING_PLAIN),
        NUMBER(RankRecord, finalising_ns, CODING_PLAIN),
        NUMBER(RankRecord, seen_ns, CODING_PLAIN),
        NUMBER(RankRecord, peak_bytes, CODING_PLAIN) }, CHUNK_RANKS },
    [RECORD_ACTIVITY] = { sizeof(ActivityRecord), {
        REFERENCE(ActivityRecord, thread, CODING_FRESH, RECORD_THREAD),
        TEXT(ActivityRecord, name),
        NUMBER(ActivityRecord, kind, CODING_PLAIN),
        REFERENCE(ActivityRecord, site, CODING_FRESH, RECORD_FRAME),
        REFERENCE(ActivityRecord, stack, CODING_FRESH, RECORD_STACK),
        REFERENCE(ActivityRecord, region, CODING_FRESH, RECORD_FRAME),
        NUMBER(ActivityRecord, member, CODING_PLAIN) } },
    [RECORD_ACTIVITY_USE] = { sizeof(ActivityUseRecord), {
        NUMBER(ActivityUseRecord, time_ns, CODING_DELTA),
        REFERENCE(ActivityUseRecord, activity, CODING_DELTA, RECORD_ACTIVITY),
        NUMBER(ActivityUseRecord, count, CODING_PLAIN),
        NUMBER(ActivityUseRecord, bytes, CODING_PLAIN),
        NUMBER(ActivityUseRecord, spent_ns, CODING_PLAIN),
        NUMBER(ActivityUseRecord, is_under_way, CODING_PLAIN) }, CHUNK_RANKS },
    [RECORD_MESSAGE_SIZE] = { sizeof(MessageSizeRecord), {
        NUMBER(MessageSizeRecord, time_ns, CODING_DELTA),
        REFERENCE(MessageSizeRecord, activity, CODING_DELTA, RECORD_ACTIVITY),
        NUMBER(MessageSizeRecord, size_bits, CODING_PLAIN),
        NUMBER(MessageSizeRecord, messages, CODING_PLAIN),
        NUMBER(MessageSizeRecord, bytes, CODING_PLAIN) }, CHUNK_RANKS },
    [RECORD_PAIR] = { sizeof(PairRecord), {
        NUMBER(PairRecord, time_ns, CODING_DELTA),
        NUMBER(PairRecord, pid, CODING_DELTA),
        NUMBER(PairRecord, peer, CODING_DELTA),
        NUMBER(PairRecord, way, CODING_PLAIN),
        NUMBER(PairRecord, messages, CODING_PLAIN),
        NUMBER(PairRecord, bytes, CODING_PLAIN) }, CHUNK_RANKS },
    [RECORD_COMMUNICATOR] = { sizeof(CommunicatorRecord), {
        NUMBER(CommunicatorRecord, pid, CODING_DELTA),
        NUMBER(CommunicatorRecord, key, CODING_PLAIN),
        NUMBER(CommunicatorRecord, size, CODING_PLAIN),
        NUMBER(CommunicatorRecord, place, CODING_PLAIN),
        TEXT(CommunicatorRecord, members),
        TEXT(CommunicatorRecord, remote_group) } },
    [RECORD_EVENTS] = { sizeof(EventsRecord), {
        NUMBER(EventsRecord, time_ns, CODING_DELTA),
        NUMBER(EventsRecord, packed.size, CODING_PLAIN) }, CHUNK_RANKS, .has_bytes = true },
    [RECORD_WORK] = { sizeof(WorkRecord), {
        NUMBER(WorkRecord, instructions, CODING_PLAIN),
        NUMBER(WorkRecord, double_flops, CODING_PLAIN),
        NUMBER(WorkRecord, single_flops, CODING_PLAIN),
        NUMBER(WorkRecord, half_flops, CODING_PLAIN),
        NUMBER(WorkRecord, fused_flops, CODING_PLAIN),
        NUMBER(WorkRecord, masked_flops, CODING_PLAIN),
        NUMBER(WorkRecord, flops_128, CODING_PLAIN),
        NUMBER(WorkRecord, flops_256, CODING_PLAIN),
        NUMBER(WorkRecord, flops_512, CODING_PLAIN),
        NUMBER(WorkRecord, loaded_bytes, CODING_PLAIN),
        NUMBER(WorkRecord, stored_bytes, CODING_PLAIN),
        NUMBER(WorkRecord, masked_bytes, CODING_PLAIN) } },
    [RECORD_BLOCK] = { sizeof(BlockRecord), {
        REFERENCE(BlockRecord, frame, CODING_DELTA, RECORD_FRAME),
        REFERENCE(BlockRecord, last_frame, CODING_DELTA, RECORD_FRAME),
        NUMBER(BlockRecord, size, CODING_PLAIN),
        NUMBER(BlockRecord, flags, CODING_PLAIN),
        NUMBER(BlockRecord, target, CODING_SIGNED),
        REFERENCE(BlockRecord, work, CODING_FRESH, RECORD_WORK) } },
    [RECORD_BLOCK_RUNS] = { sizeof(BlockRunsRecord), {
        NUMBER(BlockRunsRecord, time_ns, CODING_DELTA),
        REFERENCE(BlockRunsRecord, block, CODING_DELTA, RECORD_BLOCK),
        REFERENCE(BlockRunsRecord, thread, CODING_FRESH, RECORD_THREAD),
        NUMBER(BlockRunsRecord, runs, CODING_PLAIN) }, CHUNK_SAMPLES },
    [RECORD_BLOCK_TIME] = { sizeof(BlockTimeRecord), {
        NUMBER(BlockTimeRecord, time_ns, CODING_TIME),
        NUMBER(BlockTimeRecord, weight, CODING_DELTA),
        REFERENCE(BlockTimeRecord, thread, CODING_FRESH, RECORD_THREAD),
        REFERENCE(BlockTimeRecord, frame, CODING_FRESH, RECORD_FRAME),
        NUMBER(BlockTimeRecord, kind, CODING_PLAIN),
        TEXT(BlockTimeRecord, label) }, CHUNK_SAMPLES },
    [RECORD_MARKED] = { sizeof(MarkedRecord), {
        NUMBER(MarkedRecord, time_ns, CODING_DELTA),
        REFERENCE(MarkedRecord, thread, CODING_FRESH, RECORD_THREAD),
        TEXT(MarkedRecord, label),
        NUMBER(MarkedRecord, calls, CODING_PLAIN),
        NUMBER(MarkedRecord, wall_ns, CODING_PLAIN),
        NUMBER(MarkedRecord, cpu_ns, CODING_PLAIN),
        REFERENCE(MarkedRecord, work, CODING_FRESH, RECORD_WORK) }, CHUNK_SAMPLES },
    [RECORD_MISSES] = { sizeof(MissesRecord), {
        NUMBER(MissesRecord, time_ns, CODING_DELTA),
        REFERENCE(MissesRecord, frame, CODING_DELTA, RECORD_FRAME),
        REFERENCE(MissesRecord, process, CODING_FRESH, RECORD_THREAD),
        REFERENCE(MissesRecord, object, CODING_FRESH, RECORD_OBJECT),
        NUMBER(MissesRecord, accesses, CODING_PLAIN),
        NUMBER(MissesRecord, traced, CODING_PLAIN),
        NUMBER(MissesRecord, misses[0], CODING_PLAIN),
        NUMBER(MissesRecord, misses[1], CODING_PLAIN),
        NUMBER(MissesRecord, misses[2], CODING_PLAIN),
        NUMBER(MissesRecord, written_back[0], CODING_PLAIN),
        NUMBER(MissesRecord, written_back[1], CODING_PLAIN),
        NUMBER(MissesRecord, written_back[2], CODING_PLAIN),
        NUMBER(MissesRecord, tlb_misses, CODING_PLAIN),
        NUMBER(MissesRecord, unused_bytes, CODING_PLAIN),
        NUMBER(MissesRecord, stride, CODING_SIGNED) }, CHUNK_SAMPLES },
};
// clang-format on

uint32_t chunk_checksum(const ChunkHeader *header, const void *payload)
{
    uint32_t checksum = libdeflate_crc32(0, &header->kind, sizeof *header - offsetof(ChunkHeader, kind));
    return header->packed_bytes ? libdeflate_crc32(checksum, payload, header->packed_bytes) : checksum;
}

uint64_t field_encode(const Field *field, const void *record, uint64_t *state)
{
    const void *member = (const char *)record + field->offset;
    uint64_t value;
    if (field->size == sizeof(uint32_t))
        value = *(const uint32_t *)member;
    else
        memcpy(&value, member, sizeof value);
    uint64_t before = field->coding == CODING_SIGNED ? 0 : *state;
    if (field->coding == CODING_PLAIN)
        return value;
    if (field->coding == CODING_FRESH) {
        *state = MAX(before, value);
        return value > before ? (value - before - 1) << 1 | 1 : value << 1;
    }
    *state = field->coding == CODING_TIME ? value / SAMPLE_TIME_STEP_NS : value;
    uint64_t difference = *state - before;
    return difference << 1 ^ -(difference >> 63);
}

LocationRecord location_encode(LocationRecord location, const FunctionRecord *function)
{
    uint32_t difference = location.line - function->line;
    location.file ^= function->file;
    location.line = difference << 1 ^ -(difference >> 31);
    return location;
}

LocationRecord location_decode(LocationRecord stored, const FunctionRecord *function)
{
    stored.file ^= function->file;
    stored.line = function->line + (stored.line >> 1 ^ -(stored.line & 1));
    return stored;
}
