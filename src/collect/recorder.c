#include "collect/recorder.h"

#include "collect/proc.h"
#include "collect/trace/tracing.h"

#include <stdatomic.h>

// With the time that records take to get here, a crash loses less than a second.
#define FLUSH_PERIOD_NS (700 * NS_PER_MS)
#define CHORE_PERIOD_NS (50 * NS_PER_MS)
#define CHECKPOINT_PERIOD_NS (150 * NS_PER_MS)
// How long a sub-report waits for its lines.
#define INTERVAL_PATIENCE_NS (200 * NS_PER_MS)

// How many records go to the tracers between two looks at how much they have written.
enum { TRACED_PER_LOOK = 256 };

struct Recorder {
    RecorderParts parts;
    pid_t first_pid; // the workload's, if it is the target
    Converter *converter;
    Tracing *tracing; // or NULL
    uint64_t traced;
    uint64_t next_flush_ns;
    uint64_t last_chores_ns;
    uint64_t next_checkpoint_ns;
    IntMap first_ids; // (thread, CPU and event) to the id of the event whose samples count
    IntMap escaped;   // processes that left the cgroup and are watched by themselves
    _Atomic uint64_t samples;
    _Atomic uint64_t flushed_ns;
    _Atomic uint64_t end_ns;
};

static void plan_next_flush(Recorder *recorder)
{
    uint64_t interval_ns = recorder->parts.plan->interval_ns, flushed_ns = recorder->flushed_ns;
    uint64_t wait_ns = interval_ns ? interval_ns - flushed_ns % interval_ns : FLUSH_PERIOD_NS;
    recorder->next_flush_ns = recorder->parts.origin_ns + flushed_ns + MIN(wait_ns, FLUSH_PERIOD_NS);
}

Recorder *recorder_new(const RecorderParts *parts, const GArray *pids)
{
    const Plan *plan = parts->plan;
    ConverterOptions options = {
        .architecture = OWN_ARCHITECTURE,
        .origin_ns = parts->origin_ns,
        .stacks = plan->stacks,
        .only_family = parts->scope->is_wider || (plan_traces(plan) && plan_follows_program(plan)),
        .source_folder = plan->source_folder,
        .heap = parts->heap,
        .accesses = plan->accesses.events[0].source ? &plan->accesses : NULL,
    };
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->parts = *parts;
    recorder->first_pid = pids->len ? g_array_index(pids, int, 0) : 0;
    recorder->converter = converter_new(parts->writer, &options);
    recorder->end_ns = plan->duration_ns ? parts->origin_ns + plan->duration_ns : UINT64_MAX;
    recorder->next_checkpoint_ns = parts->origin_ns + CHECKPOINT_PERIOD_NS;
    plan_next_flush(recorder);
    ARRAY_FOR_EACH(const int, pid, pids)
        processes_follow(converter_processes(recorder->converter), *pid, plan->target == TARGET_COMMAND);
    if (parts->sampler->tracing) {
        recorder->tracing = tracing_ref(parts->sampler->tracing);
        tracing_start(recorder->tracing, recorder->converter,
                      (TraceTarget){ .scope = parts->scope, .pids = pids, .origin_ns = parts->origin_ns });
    }
    return recorder;
}

static CheckpointRecord read_totals(Recorder *recorder)
{
    g_autoptr(GArray) pids = processes_seen_between(converter_processes(recorder->converter), 0, UINT64_MAX);
    CheckpointRecord totals = converter_totals(recorder->converter);
    cpu_meter_read(recorder->parts.meter, pids, &totals);
    totals.time_ns -= MIN(totals.time_ns, recorder->parts.origin_ns);
    return totals;
}

static void add_checkpoint(Recorder *recorder)
{
    CheckpointRecord totals = read_totals(recorder);
    writer_add(recorder->parts.writer, RECORD_CHECKPOINT, &totals);
    recorder->next_checkpoint_ns = recorder->parts.origin_ns + totals.time_ns + CHECKPOINT_PERIOD_NS;
}

static void flush(Recorder *recorder, uint64_t time_ns)
{
    const RecorderParts *parts = &recorder->parts;
    uint64_t elapsed_ns = MAX(time_ns - parts->origin_ns, recorder->flushed_ns);
    add_checkpoint(recorder);
    if (recorder->tracing)
        tracing_flush(recorder->tracing, time_ns, false);
    bool ends_interval = parts->plan->interval_ns && elapsed_ns % parts->plan->interval_ns == 0;
    converter_settle(recorder->converter, time_ns, ends_interval ? INTERVAL_PATIENCE_NS : 0);
    writer_flush(parts->writer, elapsed_ns);
    int_map_clear(&recorder->first_ids);
    recorder->flushed_ns = elapsed_ns;
    plan_next_flush(recorder);
}

static void flush_until(Recorder *recorder, uint64_t time_ns)
{
    while (recorder->next_flush_ns <= time_ns && recorder->next_flush_ns < recorder->end_ns)
        flush(recorder, recorder->next_flush_ns);
}

// A thread that began while Sonde attached may both inherit an event and be given one.
static bool is_repeated(Recorder *recorder, const PerfRecord *record, uint32_t event)
{
    if (!recorder->parts.may_repeat)
        return false;
    uint64_t key = int_map_pair(record->tid, record->cpu << 16 | event);
    uint64_t first_id = int_map_get(&recorder->first_ids, key);
    if (!first_id)
        int_map_set(&recorder->first_ids, key, record->id);
    return first_id && first_id != record->id;
}

static void flush_if_full(Recorder *recorder, uint64_t time_ns)
{
    if (writer_wants_flush(recorder->parts.writer))
        flush(recorder, time_ns);
}

static void trace(Recorder *recorder, const PerfRecord *record, guint event)
{
    tracing_take(recorder->tracing, record, event);
    if (++recorder->traced % TRACED_PER_LOOK == 0)
        flush_if_full(recorder, record->time_ns);
}

// IBS samples every mode.
static bool is_in_wanted_mode(const Plan *plan, const PerfRecord *record, guint index)
{
    const AccessEvent *feeds = access_plan_event(&plan->accesses, index);
    const Event *event = plan->events->pdata[index];
    bool is_users = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    return !feeds || feeds->source != ACCESSES_IBS || (is_users ? event->user : event->kernel);
}

static void take(const PerfRecord *record, uint32_t tag, void *context)
{
    Recorder *recorder = context;
    flush_until(recorder, record->time_ns);
    bool is_in_time = record->time_ns >= recorder->parts.origin_ns && record->time_ns < recorder->end_ns;
    if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        if (recorder->parts.plan->accesses.events[0].source)
            converter_take(recorder->converter, record, 0);
        if (recorder->tracing && is_in_time && !is_repeated(recorder, record, UINT16_MAX))
            trace(recorder, record, 0);
        return;
    }
    if (record->type != PERF_RECORD_SAMPLE) {
        if (tag == TAG_RATIONED)
            return;
        converter_take(recorder->converter, record, 0);
        // A gap in the delay may last into the collection.
        if (recorder->tracing &&
            (is_in_time || (record->type == RECORD_TYPE_GAP && record->time_ns < recorder->end_ns)))
            trace(recorder, record, 0);
        return;
    }

    int event = recorder->parts.sampler->event_of(recorder->parts.sampler, record->id);
    guint sampled_count = recorder->parts.plan->events->len;
    if (event < 0 || !is_in_time || is_repeated(recorder, record, (uint32_t)event))
        return;
    if ((guint)event >= sampled_count) {
        trace(recorder, record, (guint)event - sampled_count);
    } else if (is_in_wanted_mode(recorder->parts.plan, record, (guint)event) &&
               converter_take(recorder->converter, record, (uint32_t)event)) {
        recorder->samples++;
        flush_if_full(recorder, record->time_ns);
    }
}

static void watch_escaped(Recorder *recorder, pid_t pid)
{
    if (int_map_get(&recorder->escaped, (uint64_t)pid) || !scope_has_lost(recorder->parts.scope, pid))
        return;
    int_map_set(&recorder->escaped, (uint64_t)pid, true);
    recorder->parts.may_repeat = true;
    g_autoptr(GArray) tids = proc_threads(pid), children = proc_children(pid);
    ARRAY_FOR_EACH(const int, tid, tids)
        recorder->parts.sampler->watch(recorder->parts.sampler, (Watch){ WATCH_TASK, *tid }, NULL);
    processes_follow(converter_processes(recorder->converter), pid, false);
    if (recorder->tracing)
        tracing_miss(recorder->tracing, monotonic_ns());
    ARRAY_FOR_EACH(const int, child, children)
        watch_escaped(recorder, *child);
}

// A process that falls silent may have been moved to another cgroup, as systemd-run and cgexec do.
static void look_for_escapes(Recorder *recorder, uint64_t time_ns)
{
    if (!recorder->parts.scope->folder || !plan_follows_program(recorder->parts.plan))
        return;
    bool looks_at_all = time_ns / NS_PER_S != recorder->last_chores_ns / NS_PER_S;
    uint64_t from_ns = looks_at_all ? 0 : recorder->last_chores_ns - CHORE_PERIOD_NS;
    g_autoptr(GArray) silent = processes_seen_between(converter_processes(recorder->converter), from_ns,
                                                      time_ns - CHORE_PERIOD_NS / 5);
    ARRAY_FOR_EACH(const int, pid, silent)
        watch_escaped(recorder, *pid);
}

static void advance(uint64_t time_ns, void *context)
{
    Recorder *recorder = context;
    flush_until(recorder, time_ns);
    if (time_ns >= recorder->next_checkpoint_ns && time_ns < recorder->end_ns)
        add_checkpoint(recorder);
    if (time_ns < recorder->last_chores_ns + CHORE_PERIOD_NS)
        return;
    if (recorder->tracing && time_ns > recorder->parts.origin_ns && time_ns < recorder->end_ns)
        tracing_advance(recorder->tracing, time_ns);
    converter_resolve(recorder->converter);
    look_for_escapes(recorder, time_ns);
    recorder->last_chores_ns = time_ns;
}

RecordSink recorder_sink(Recorder *recorder)
{
    return (RecordSink){ take, advance, recorder };
}

Converter *recorder_converter(Recorder *recorder)
{
    return recorder->converter;
}

uint64_t recorder_samples(const Recorder *recorder)
{
    return recorder->samples;
}

uint64_t recorder_flushed_ns(const Recorder *recorder)
{
    return recorder->flushed_ns;
}

void recorder_end_at(Recorder *recorder, uint64_t end_ns)
{
    recorder->end_ns = MIN(recorder->end_ns, end_ns);
}

static void note_survivors(Recorder *recorder)
{
    const Plan *plan = recorder->parts.plan;
    if (plan->target != TARGET_COMMAND || proc_is_running(recorder->first_pid))
        return;
    g_autoptr(GArray) pids = processes_seen_between(converter_processes(recorder->converter), 0, UINT64_MAX);
    ARRAY_FOR_EACH(const int, pid, pids) {
        if (!proc_is_running(*pid))
            continue;
        writer_note(
            recorder->parts.writer,
            "Collection ended with the workload, which left process %d running. For its work, use --pid.",
            *pid);
        return;
    }
}

void recorder_finish(Recorder *recorder, uint64_t lost)
{
    Writer *writer = recorder->parts.writer;
    uint64_t elapsed_ns = recorder->end_ns - MIN(recorder->end_ns, recorder->parts.origin_ns);
    CheckpointRecord totals = read_totals(recorder);
    totals.lost = MAX(totals.lost, lost);
    writer_add(writer, RECORD_CHECKPOINT, &totals);
    note_survivors(recorder);
    if (recorder->tracing)
        tracing_flush(recorder->tracing, recorder->end_ns, true);
    g_clear_pointer(&recorder->tracing, tracing_unref);
    // The samples are safe before the wait for their lines, which may be for a download.
    writer_flush(writer, elapsed_ns);
    converter_free(recorder->converter);
    writer_flush(writer, elapsed_ns);
    int_map_clear(&recorder->first_ids);
    int_map_clear(&recorder->escaped);
    g_free(recorder);
}
