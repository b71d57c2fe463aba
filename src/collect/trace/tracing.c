#include "collect/trace/tracing.h"

// Newer than the headers of some systems that Sonde is built on.
enum { MISC_SWITCH_OUT_PREEMPT = 1 << 14 };

static TracerMaker *const makers[TRACE_KIND_COUNT] = {
    [TRACE_SCHEDULER] = scheduler_tracer_new,
    [TRACE_SYSCALLS] = syscall_tracer_new,
    [TRACE_FUTEXES] = futex_tracer_new,
};

struct Tracing {
    GPtrArray *tracers;
    GArray *events;
    Converter *converter;
    TraceTarget target;
    uint64_t now_ns; // since the origin
};

static void tracer_free(void *tracer)
{
    ((Tracer *)tracer)->destroy(tracer);
}

static bool add_points(Tracing *tracing, Tracer *tracer, GError **error)
{
    if (!tracer->points->name)
        return true;
    auto_close int tracefs = tracefs_open();
    if (tracefs < 0)
        return fail_errno(error, "cannot open the kernel's tracing file system");
    for (size_t i = 0; i < TRACEPOINTS_MAX && tracer->points[i].name; i++) {
        TraceEvent event = { &tracer->points[i], .tracer = tracer };
        if (tracefs_read_format(tracefs, event.point, &event.format, event.point->is_optional ? NULL : error))
            g_array_append_val(tracing->events, event);
        else if (!event.point->is_optional)
            return false;
    }
    return true;
}

Tracing *tracing_new(const Plan *plan, Writer *writer, GError **error)
{
    Tracing *tracing = g_rc_box_new0(Tracing);
    tracing->tracers = g_ptr_array_new_with_free_func(tracer_free);
    tracing->events = g_array_new(false, true, sizeof(TraceEvent));
    bool wants_switches = false;
    for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++) {
        if (!plan->traces[kind])
            continue;
        Tracer *tracer = makers[kind](plan, writer);
        g_ptr_array_add(tracing->tracers, tracer);
        wants_switches |= tracer->wants_switches;
        if (!add_points(tracing, tracer, error)) {
            tracing_unref(tracing);
            return NULL;
        }
    }
    if (wants_switches)
        g_array_prepend_vals(tracing->events, &(TraceEvent){ 0 }, 1);
    return tracing;
}

Tracing *tracing_ref(Tracing *tracing)
{
    return g_rc_box_acquire(tracing);
}

static void tracing_clear(void *pointer)
{
    Tracing *tracing = pointer;
    g_array_unref(tracing->events);
    g_ptr_array_unref(tracing->tracers);
}

void tracing_unref(Tracing *tracing)
{
    g_rc_box_release_full(tracing, tracing_clear);
}

const GArray *tracing_events(const Tracing *tracing)
{
    return tracing->events;
}

void tracing_start(Tracing *tracing, Converter *converter, TraceTarget target)
{
    tracing->converter = converter;
    tracing->target = target;
    tracing->target.tracing = tracing;
    POINTERS_FOR_EACH(Tracer, tracer, tracing->tracers)
        if (tracer->start)
            tracer->start(tracer, &tracing->target);
}

// A record that was held up, as when a hypervisor took its CPU away, must not turn the clock back.
static uint64_t move_to(Tracing *tracing, uint64_t time_ns)
{
    return tracing->now_ns = MAX(tracing->now_ns, time_ns - MIN(time_ns, tracing->target.origin_ns));
}

Id tracing_thread(Tracing *tracing, uint32_t pid, uint32_t tid)
{
    Processes *processes = converter_processes(tracing->converter);
    return processes_thread_id(
        processes, processes_meet(processes, pid, tracing->target.origin_ns + tracing->now_ns), tid);
}

Converter *tracing_converter(Tracing *tracing)
{
    return tracing->converter;
}

Id hit_thread(const Hit *hit)
{
    return tracing_thread(hit->tracing, hit->pid, hit->tid);
}

Id hit_stack(const Hit *hit)
{
    const PerfSample *sample = &hit->record->sample;
    return cursor_left(&sample->callchain) || sample->register_abi
               ? converter_stack(hit->tracing->converter, hit->record)
               : 0;
}

static bool is_of_target(Tracing *tracing, const PerfRecord *record)
{
    if (!record->tid || record->tid == TASK_ID_NONE)
        return false;
    const Process *process =
        processes_meet(converter_processes(tracing->converter), record->pid, record->time_ns);
    return !process->is_foreign && !process->awaits_exec;
}

static void take_hit(Tracing *tracing, const PerfRecord *record, const TraceEvent *event)
{
    Hit hit = {
        .time_ns = move_to(tracing, record->time_ns),
        .pid = record->pid,
        .tid = record->tid,
        .cpu = record->cpu,
        .point = (guint)(event->point - event->tracer->points),
        .tracing = tracing,
        .record = record,
    };
    if ((event->point->is_everywhere || is_of_target(tracing, record)) &&
        trace_format_decode(&event->format, record->sample.raw, hit.fields))
        event->tracer->hit(event->tracer, &hit);
}

static void take_change(Tracing *tracing, const PerfRecord *record, TaskChange change)
{
    if (!is_of_target(tracing, record))
        return;
    TaskEvent event = { move_to(tracing, record->time_ns), record->pid, record->tid, record->cpu, change };
    POINTERS_FOR_EACH(Tracer, tracer, tracing->tracers)
        if (tracer->task && (change < TASK_RUNS || tracer->wants_switches))
            tracer->task(tracer, &event);
}

void tracing_miss(Tracing *tracing, uint64_t until_ns)
{
    uint64_t from_ns = tracing->now_ns, to_ns = until_ns - MIN(until_ns, tracing->target.origin_ns);
    POINTERS_FOR_EACH(Tracer, tracer, tracing->tracers)
        if (tracer->gap)
            tracer->gap(tracer, from_ns, MAX(from_ns, to_ns));
}

void tracing_take(Tracing *tracing, const PerfRecord *record, guint event)
{
    switch (record->type) {
    case PERF_RECORD_SAMPLE:
        take_hit(tracing, record, &g_array_index(tracing->events, TraceEvent, event));
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        take_change(tracing, record,
                    !(record->misc & PERF_RECORD_MISC_SWITCH_OUT) ? TASK_RUNS
                    : record->misc & MISC_SWITCH_OUT_PREEMPT      ? TASK_IS_PREEMPTED
                                                                  : TASK_BLOCKS);
        break;
    case PERF_RECORD_FORK:
        take_change(tracing, record, TASK_BORN);
        break;
    case PERF_RECORD_EXIT:
        take_change(tracing, record, TASK_ENDS);
        break;
    case PERF_RECORD_COMM:
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            take_change(tracing, record, TASK_EXECUTES);
        break;
    case RECORD_TYPE_GAP:
        move_to(tracing, record->time_ns);
        tracing_miss(tracing, record->until_ns);
        break;
    default:
        break;
    }
}

void tracing_advance(Tracing *tracing, uint64_t time_ns)
{
    POINTERS_FOR_EACH(Tracer, tracer, tracing->tracers)
        if (tracer->advance)
            tracer->advance(tracer, move_to(tracing, time_ns));
}

void tracing_flush(Tracing *tracing, uint64_t time_ns, bool is_last)
{
    POINTERS_FOR_EACH(Tracer, tracer, tracing->tracers)
        if (tracer->flush)
            tracer->flush(tracer, move_to(tracing, time_ns), is_last);
}
