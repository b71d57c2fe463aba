// A recording's totals over any span of its time, from its checkpoints.
#include "recording/recording.h"

#include <math.h>

static uint64_t interpolate(uint64_t before, uint64_t after, double part)
{
    uint64_t growth = after - MIN(before, after);
    return before + (uint64_t)ceil((double)MIN(growth, INT64_MAX) * part);
}

static CheckpointRecord totals_at(const Recording *recording, uint64_t time_ns)
{
    GArray *checkpoints = recording->records[RECORD_CHECKPOINT];
    Id next = array_first_at_least(checkpoints, offsetof(CheckpointRecord, time_ns), time_ns);
    if (next == 0 || next == checkpoints->len)
        return *recording_checkpoint(recording, next ? next - 1 : 0);

    const CheckpointRecord *before = recording_checkpoint(recording, next - 1);
    const CheckpointRecord *after = recording_checkpoint(recording, next);
    double part = (double)(time_ns - before->time_ns) / (double)(after->time_ns - before->time_ns);
    return (CheckpointRecord){
        .cpu_ns = interpolate(before->cpu_ns, after->cpu_ns, part),
        .system_ns = interpolate(before->system_ns, after->system_ns, part),
        .lost = interpolate(before->lost, after->lost, part),
        .throttles = interpolate(before->throttles, after->throttles, part),
        .tasks = interpolate(before->tasks, after->tasks, part),
        .runnable_ns = interpolate(before->runnable_ns, after->runnable_ns, part),
    };
}

// Between two checkpoints, the CPU time may have been used early or late.
static uint64_t cpu_doubt_at(const Recording *recording, uint64_t time_ns)
{
    GArray *checkpoints = recording->records[RECORD_CHECKPOINT];
    Id next = array_first_at_least(checkpoints, offsetof(CheckpointRecord, time_ns), time_ns);
    if (next == 0 || next == checkpoints->len)
        return 0;
    const CheckpointRecord *before = recording_checkpoint(recording, next - 1), *after = before + 1;
    uint64_t used_ns = after->cpu_ns - MIN(before->cpu_ns, after->cpu_ns);
    double busy_cpus = ceil((double)used_ns / (double)(after->time_ns - before->time_ns));
    uint64_t nearest_ns = MIN(time_ns - before->time_ns, after->time_ns - time_ns);
    return (uint64_t)MIN(busy_cpus * (double)nearest_ns, (double)used_ns / 2);
}

uint64_t recording_cpu_doubt_ns(const Recording *recording, uint64_t from_ns, uint64_t to_ns)
{
    bool to_the_end = to_ns >= recording->elapsed_ns;
    return cpu_doubt_at(recording, from_ns) + (to_the_end ? 0 : cpu_doubt_at(recording, to_ns));
}

CheckpointRecord recording_totals(const Recording *recording, uint64_t from_ns, uint64_t to_ns)
{
    // The last checkpoint of a finished recording may be a moment later than its last sample could be.
    bool to_the_end = !recording->cut_short && to_ns >= recording->elapsed_ns;
    to_ns = MIN(to_ns, recording->elapsed_ns);
    from_ns = MIN(from_ns, to_ns);
    CheckpointRecord first = totals_at(recording, from_ns);
    CheckpointRecord last = totals_at(recording, to_the_end ? UINT64_MAX : to_ns);
    return (CheckpointRecord){
        .time_ns = to_ns - from_ns,
        .cpu_ns = last.cpu_ns - MIN(first.cpu_ns, last.cpu_ns),
        .system_ns = last.system_ns - MIN(first.system_ns, last.system_ns),
        .lost = last.lost - MIN(first.lost, last.lost),
        .throttles = last.throttles - MIN(first.throttles, last.throttles),
        .tasks = last.tasks - MIN(first.tasks, last.tasks),
        .runnable_ns = last.runnable_ns - MIN(first.runnable_ns, last.runnable_ns),
    };
}
