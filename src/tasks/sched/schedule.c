#include "tasks/sched/schedule.h"

typedef struct {
    const Schedule *schedule;
    SpanVisitor *visit;
    void *context;
} Visit;

static void clip_span(const void *record, void *context)
{
    const SpanRecord *span = record;
    const Visit *visit = context;
    const Schedule *schedule = visit->schedule;
    uint64_t start_ns = span->state == SPAN_HIDDEN_DELAY
                            ? span->time_ns
                            : span->time_ns - MIN(span->time_ns, span->length_ns);
    if (start_ns >= schedule->query->to_ns || span->state > SPAN_HIDDEN_DELAY ||
        (span->time_ns == schedule->from_ns && span->end == END_NONE && span->state != SPAN_HIDDEN_DELAY))
        return;
    if (filter_is_narrow(&schedule->filter) &&
        !filter_takes(&schedule->filter, &(SampleRecord){ .thread = span->thread, .cpu = span->cpu }))
        return;
    visit->visit(span, CLAMP(start_ns, schedule->from_ns, schedule->to_ns),
                 MIN(span->time_ns, schedule->to_ns), visit->context);
}

bool schedule_visit_spans(const Schedule *schedule, SpanVisitor *visit, void *context, GError **error)
{
    return recording_read(schedule->query->recording, RECORD_SPAN, schedule->from_ns,
                          schedule->to_ns + MIN(SPAN_NS_MAX, UINT64_MAX - schedule->to_ns), clip_span,
                          &(Visit){ schedule, visit, context }, error);
}

typedef struct {
    Schedule *schedule;
    IntMap thread_of_key; // (pid, tid) to the last Thread that had them
    IntMap node_ns;       // (thread, node) to running time
} Sums;

// A thread has a new id in the recording after each change of name.
static Thread *thread_of(Sums *sums, Id id, uint64_t start_ns)
{
    Schedule *schedule = sums->schedule;
    Thread *thread = schedule_thread(schedule, id);
    if (thread)
        return thread;
    const ThreadRecord *record = recording_thread(schedule->query->recording, id);
    uint64_t key = int_map_pair(record->pid, record->tid);
    thread = (Thread *)int_map_get(&sums->thread_of_key, key);
    if (!thread || thread->has_ended) {
        thread = g_new(Thread, 1);
        *thread = (Thread){ schedule->threads->len, record->pid, record->tid, .first_ns = start_ns };
        g_ptr_array_add(schedule->threads, thread);
        int_map_set(&sums->thread_of_key, key, (uintptr_t)thread);
    }
    if (record->name)
        thread->name = recording_text(schedule->query->recording, record->name);
    int_map_set(&schedule->thread_of_id, id, (uintptr_t)thread);
    return thread;
}

static Cpu *cpu_of(Schedule *schedule, uint32_t number)
{
    Cpu *cpu = (Cpu *)int_map_get(&schedule->cpu_of_number, number);
    if (!cpu) {
        cpu = g_new(Cpu, 1);
        *cpu = (Cpu){ (int)number, topology_place(schedule->topology, (int)number).node };
        g_ptr_array_add(schedule->cpus, cpu);
        int_map_set(&schedule->cpu_of_number, number, (uintptr_t)cpu);
    }
    return cpu;
}

static void add_activity(const Schedule *schedule, Thread *thread, uint64_t start_ns, uint64_t end_ns)
{
    uint64_t bin_ns = (schedule->to_ns - schedule->from_ns) / ACTIVITY_BINS + 1;
    for (uint64_t at = start_ns - schedule->from_ns, end = end_ns - schedule->from_ns; at < end;) {
        uint64_t part_ns = MIN(end - at, bin_ns - at % bin_ns);
        thread->busy_ns[at / bin_ns] += (double)part_ns;
        at += part_ns;
    }
}

static void add_move(Schedule *schedule, Thread *thread, uint32_t from_cpu, int to_node)
{
    thread->times.cpu_moves++;
    int from_node = topology_place(schedule->topology, (int)from_cpu).node;
    if (from_node == to_node || from_node < 0 || to_node < 0)
        return;
    thread->times.node_moves++;
    tallies_add(&schedule->node_moves,
                int_map_pair(thread->index, (uint32_t)from_node << 16 | (uint16_t)to_node), 1, 1);
}

static void add_run(Sums *sums, Thread *thread, const SpanRecord *span, uint64_t start_ns, uint64_t end_ns)
{
    Schedule *schedule = sums->schedule;
    Cpu *cpu = cpu_of(schedule, span->cpu);
    cpu->running_ns += end_ns - start_ns;
    cpu->spans++;
    add_activity(schedule, thread, start_ns, end_ns);
    if (end_ns > start_ns)
        int_map_add(&sums->node_ns, int_map_pair(thread->index, (uint32_t)cpu->node), end_ns - start_ns);
    if (span->moved_from && span->time_ns - span->length_ns >= schedule->from_ns)
        add_move(schedule, thread, span->moved_from - 1, cpu->node);
}

static void add_block(Schedule *schedule, Thread *thread, const SpanRecord *span, uint64_t length_ns,
                      bool ends)
{
    bool is_short = span->end != END_NONE && !span->earlier_ns && span->length_ns < SPAN_LONG_NS;
    if (is_short) {
        thread->short_ns += length_ns;
        thread->short_known_ns += span->stack ? length_ns : 0;
    }
    if (!is_short || span->stack)
        tallies_add(is_short ? &schedule->short_waits : &schedule->long_waits,
                    int_map_pair(thread->index, span->stack), (double)length_ns, ends);
}

static void add_end(Schedule *schedule, Thread *thread, const SpanRecord *span)
{
    uint64_t whole_ns = span->earlier_ns + span->length_ns;
    if (span->end == END_BLOCKS || span->end == END_PREEMPTED) {
        *(span->end == END_BLOCKS ? &thread->times.voluntary : &thread->times.forced) += 1;
        cpu_of(schedule, span->cpu)->switches++;
    } else if (span->end == END_RUNS && span->state == SPAN_RUNNABLE) {
        delays_add(&thread->times.delays, whole_ns);
    } else if (span->end == END_RUNS) {
        thread->times.unseen_wakeups++;
    } else if (span->end == END_WOKEN || span->end == END_INTERRUPT) {
        uint64_t waited_ns = MIN(whole_ns, span->time_ns - schedule->from_ns);
        tallies_add(&schedule->wakers,
                    int_map_pair(thread->index, span->end == END_WOKEN ? span->waker : WAKER_INTERRUPT),
                    (double)waited_ns, 1);
    }
    thread->has_ended |= span->end == END_EXITS;
}

static void add_span(const SpanRecord *span, uint64_t start_ns, uint64_t end_ns, void *context)
{
    Sums *sums = context;
    Schedule *schedule = sums->schedule;
    Thread *thread = thread_of(sums, span->thread, start_ns);
    if (span->state == SPAN_HIDDEN_DELAY) {
        thread->times.hidden_delay_ns += span->length_ns;
        return;
    }
    thread->spans++;
    thread->last_ns = end_ns;
    thread->times.ns[span->state] += end_ns - start_ns;
    bool ends = span->end != END_NONE && span->time_ns < schedule->query->to_ns;
    if (span->state == SPAN_RUNNING)
        add_run(sums, thread, span, start_ns, end_ns);
    else if (span->state == SPAN_BLOCKED)
        add_block(schedule, thread, span, end_ns - start_ns, ends);
    else if (span->state == SPAN_RUNNABLE && span->cpu != SAMPLE_CPU_UNKNOWN)
        cpu_of(schedule, span->cpu)->runnable_ns += end_ns - start_ns;
    if (ends)
        add_end(schedule, thread, span);
}

void times_add(Times *sum, const Times *times)
{
    for (size_t state = 0; state < STATE_COUNT; state++)
        sum->ns[state] += times->ns[state];
    sum->voluntary += times->voluntary;
    sum->forced += times->forced;
    sum->unseen_wakeups += times->unseen_wakeups;
    sum->hidden_delay_ns += times->hidden_delay_ns;
    sum->cpu_moves += times->cpu_moves;
    sum->node_moves += times->node_moves;
    delays_merge(&sum->delays, &times->delays);
}

static bool is_shown(const Schedule *schedule, const Thread *thread)
{
    const Times *times = &thread->times;
    return times_wanted_ns(times) || !json_is_true(schedule_option(schedule, "whole_system"));
}

static int lower_cpu_first(const void *a, const void *b)
{
    return COMPARE((*(const Cpu *const *)a)->cpu, (*(const Cpu *const *)b)->cpu);
}

static void conclude(Sums *sums)
{
    Schedule *schedule = sums->schedule;
    INT_MAP_FOR_EACH(slot, &sums->node_ns) {
        Thread *thread = schedule->threads->pdata[slot->key >> 32];
        thread->home_ns = MAX(thread->home_ns, slot->value);
    }
    POINTERS_FOR_EACH(Thread, thread, schedule->threads) {
        uint64_t hidden_ns = MIN(thread->times.hidden_delay_ns, thread->times.ns[SPAN_BLOCKED]);
        thread->times.ns[SPAN_BLOCKED] -= hidden_ns;
        thread->times.ns[SPAN_RUNNABLE] += hidden_ns;
        if (is_shown(schedule, thread))
            times_add(&schedule->all, &thread->times);
    }
    g_ptr_array_sort(schedule->cpus, lower_cpu_first);
}

static void thread_free(void *thread)
{
    delays_clear(&((Thread *)thread)->times.delays);
    g_free(thread);
}

Schedule *schedule_new(const Query *query, GError **error)
{
    const Recording *recording = query->recording;
    g_autoptr(Schedule) schedule = g_new(Schedule, 1);
    *schedule = (Schedule){
        .query = query,
        .filter = filter_of_query(query, 0),
        .from_ns = query->from_ns,
        .to_ns = MAX(query->from_ns, MIN(query->to_ns, recording->elapsed_ns)),
        .topology = topology_of_details(recording->session->details),
        .threads = g_ptr_array_new_with_free_func(thread_free),
        .cpus = g_ptr_array_new_with_free_func(g_free),
        .wakers = tallies_new(),
        .short_waits = tallies_new(),
        .long_waits = tallies_new(),
        .node_moves = tallies_new(),
    };
    Sums sums = { schedule };
    bool is_read = schedule_visit_spans(schedule, add_span, &sums, error);
    conclude(&sums);
    int_map_clear(&sums.thread_of_key);
    int_map_clear(&sums.node_ns);
    return is_read ? g_steal_pointer(&schedule) : NULL;
}

void schedule_free(Schedule *schedule)
{
    int_map_clear(&schedule->cpu_of_number);
    int_map_clear(&schedule->thread_of_id);
    tallies_clear(&schedule->node_moves);
    tallies_clear(&schedule->long_waits);
    tallies_clear(&schedule->short_waits);
    tallies_clear(&schedule->wakers);
    g_ptr_array_unref(schedule->cpus);
    g_ptr_array_unref(schedule->threads);
    delays_clear(&schedule->all.delays);
    g_array_unref(schedule->topology);
    g_free(schedule);
}

static int busier_first(const void *a, const void *b)
{
    return COMPARE(times_wanted_ns(&(*(const Thread *const *)b)->times),
                   times_wanted_ns(&(*(const Thread *const *)a)->times));
}

GPtrArray *schedule_busiest_threads(const Schedule *schedule)
{
    GPtrArray *threads = g_ptr_array_new();
    POINTERS_FOR_EACH(Thread, thread, schedule->threads)
        if (is_shown(schedule, thread))
            g_ptr_array_add(threads, thread);
    g_ptr_array_sort(threads, busier_first);
    return threads;
}
