#include "collect/poller.h"

#include "collect/hpc/source.h"
#include "collect/locks/library_source.h"
#include "collect/roofs/source.h"
#include "collect/system/sources.h"

#define FLUSH_PERIOD_NS (500 * NS_PER_MS)

// clang-format off
static SourceMaker *const makers[POLL_KIND_COUNT] = {
    [POLL_ROOFS] = roofs_source_new,
    [POLL_COUNTERS] = counters_source_new,
    [POLL_PERF_STAT] = perf_stat_source_new,
    [POLL_ACCOUNTS] = accounts_source_new,
    [POLL_HSMP] = hsmp_source_new,
    [POLL_SENSOR_TOTALS] = sensor_totals_source_new,
    [POLL_SENSOR_STATES] = sensor_states_source_new,
    [POLL_TIMED_CHAIN] = chain_source_new,
    [POLL_BMC] = bmc_source_new,
    [POLL_CPU_TIMES] = cpu_times_source_new,
    [POLL_PRESSURE] = pressure_source_new,
    [POLL_CGROUP] = cgroup_source_new,
    [POLL_MEMORY] = memory_source_new,
    [POLL_NODES] = nodes_source_new,
    [POLL_DISKS] = disks_source_new,
    [POLL_NETWORK] = network_source_new,
    [POLL_RDMA] = rdma_source_new,
    [POLL_INTERRUPTS] = interrupts_source_new,
    [POLL_PROCESSES] = processes_source_new,
    [POLL_LOCKS] = locks_source_new,
    [POLL_HPC] = hpc_source_new,
};
// clang-format on

struct Poller {
    SourceParts parts;
    GPtrArray *sources;
    uint64_t origin_ns;                   // 0 until it has started
    uint64_t polled_ns;                   // when the last tick really was
    uint64_t period_start_ns, flushed_ns; // since the origin
};

void tick_add(const Tick *tick, Id series, int64_t value)
{
    if (!tick->is_first)
        writer_add(tick->writer, RECORD_READING,
                   &(ReadingRecord){ tick->time_ns, tick->span_ns, series, value });
}

void tick_add_total(const Tick *tick, RunningTotal *total, uint64_t now)
{
    if (total->has_last && now >= total->last)
        tick_add(tick, total->series, (int64_t)(now - total->last));
    total->last = now;
    total->has_last = true;
}

static void source_free(void *source)
{
    ((Source *)source)->destroy(source);
}

static bool add_source(Poller *poller, PollKind kind, GError **error)
{
    const SourceParts *parts = &poller->parts;
    const char *task = parts->plan->optional_for[kind];
    g_autoptr(GError) obstacle = NULL;
    Source *source = makers[kind](parts, task ? &obstacle : error);
    if (source) {
        g_ptr_array_add(poller->sources, source);
    } else if (task) {
        writer_note(parts->writer, "'%s' is left out: %s.", task, obstacle->message);
        json_object_del(json_object_get(parts->session->details, HELD_TASKS_KEY), task);
    }
    return source || task;
}

Poller *poller_new(const SourceParts *parts, GError **error)
{
    Poller *poller = g_new(Poller, 1);
    *poller = (Poller){ *parts, g_ptr_array_new_with_free_func(source_free) };
    for (PollKind kind = 0; kind < POLL_KIND_COUNT; kind++) {
        if (parts->plan->polls[kind] && !add_source(poller, kind, error)) {
            poller_free(poller);
            return NULL;
        }
    }
    return poller;
}

void poller_free(Poller *poller)
{
    g_ptr_array_unref(poller->sources);
    g_free(poller);
}

void poller_list_libraries(const Poller *poller, GPtrArray *paths)
{
    POINTERS_FOR_EACH(const Source, source, poller->sources)
        if (source->library)
            g_ptr_array_add(paths, (char *)source->library);
}

static void poll_all(Poller *poller, Tick tick)
{
    uint64_t now_ns = monotonic_ns();
    tick.origin_ns = poller->origin_ns;
    tick.writer = poller->parts.writer;
    tick.time_ns = poller->period_start_ns;
    tick.span_ns = now_ns - poller->polled_ns;
    poller->polled_ns = now_ns;
    POINTERS_FOR_EACH(Source, source, poller->sources)
        source->poll(source, &tick);
}

void poller_start(Poller *poller, uint64_t origin_ns)
{
    poller->origin_ns = origin_ns;
    poll_all(poller, (Tick){ .is_first = true });
}

uint64_t poller_next_tick_ns(const Poller *poller)
{
    bool is_running = poller->origin_ns && poller->sources->len;
    return is_running ? poller->origin_ns + poller->period_start_ns + poller->parts.plan->poll_ns
                      : UINT64_MAX;
}

void poller_tick(Poller *poller, uint64_t now_ns)
{
    if (now_ns < poller_next_tick_ns(poller))
        return;
    const Plan *plan = poller->parts.plan;
    poll_all(poller, (Tick){ 0 });
    // Ticks that were missed, as when Sonde was stopped, get no readings.
    uint64_t elapsed_ns = poller->period_start_ns =
        (now_ns - poller->origin_ns) / plan->poll_ns * plan->poll_ns;
    bool ends_interval = plan->shows_intervals && elapsed_ns % plan->interval_ns == 0;
    if (ends_interval || elapsed_ns - poller->flushed_ns >= FLUSH_PERIOD_NS ||
        writer_wants_readings_flushed(poller->parts.writer))
        writer_flush_readings(poller->parts.writer, poller->flushed_ns = elapsed_ns);
}

void poller_finish(Poller *poller)
{
    if (!poller->sources->len)
        return;
    uint64_t elapsed_ns = 0, duration_ns = poller->parts.plan->duration_ns;
    if (poller->origin_ns) {
        poll_all(poller, (Tick){ .is_last = true });
        elapsed_ns = MIN(poller->polled_ns - poller->origin_ns, duration_ns ? duration_ns : UINT64_MAX);
    }
    g_ptr_array_set_size(poller->sources, 0);
    writer_flush_readings(poller->parts.writer, elapsed_ns);
}

uint64_t poller_flushed_ns(const Poller *poller)
{
    return poller->sources->len ? poller->flushed_ns : UINT64_MAX;
}
