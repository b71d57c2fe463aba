// Follows each thread of the target through the records of its switches, and the tracepoint of its wakeups.
//
// Records come late. So what is read from /proc waits, as a Peek, until they have caught up with the moment
// of the reading, and counts only if none has overtaken it.
#include "collect/system/host.h"
#include "collect/trace/track.h"

// A thread is still switched for a while after the record of its end.
#define ENDED_LINGERS_NS NS_PER_S
// So that a round of peeks takes a few milliseconds.
#define PEEKING_NS_MAX (5 * NS_PER_MS)

enum { POINT_WAKING, POINT_BLOCKING };
enum { FIELD_OWN_PID, FIELD_FLAGS, FIELD_WOKEN_PID };
// The kernel's TRACE_FLAG_HARDIRQ and TRACE_FLAG_SOFTIRQ.
enum { FLAGS_IN_INTERRUPT = 0x08 | 0x10 };

typedef struct {
    enum { PEEK_STATE, PEEK_DELAY, PEEK_STACK } kind;
    ThreadKey key;
    uint64_t value;    // a SpanState, where SPAN_UNKNOWN is gone; nanoseconds; or a stack
    uint32_t cpu;      // of a state
    uint64_t start_ns; // of the span that a stack is of
    uint64_t time_ns;
} Peek;

typedef struct {
    Tracer base;
    TrackBook book;
    const TraceTarget *target;
    GHashTable *tracks; // by tid
    GQueue peeks;
    bool traces_all_wakeups, wants_stacks;

    // Tracepoints give the ids of the first PID namespace. In another, they are learnt from hits.
    bool is_contained;
    IntMap own_tids;

    bool is_in_gap;
    uint64_t gap_end_ns; // 0 before any, as the start is like the end of one
    bool needs_census;
    // When the last was over. Until then, a thread that is met may have been there all along.
    uint64_t census_ns;
} Scheduler;

// Those of the threads that have not ended.
static GPtrArray *live_tracks(const Scheduler *scheduler)
{
    GPtrArray *tracks = g_ptr_array_new();
    GHashTableIter all;
    g_hash_table_iter_init(&all, scheduler->tracks);
    for (Track *track; g_hash_table_iter_next(&all, NULL, (void **)&track);)
        if (!track->has_ended)
            g_ptr_array_add(tracks, track);
    return tracks;
}

static Track *find(const Scheduler *scheduler, uint32_t tid)
{
    return g_hash_table_lookup(scheduler->tracks, GUINT_TO_POINTER(tid));
}

static Track *add(Scheduler *scheduler, ThreadKey key, uint64_t since_ns)
{
    Track *track = g_new(Track, 1);
    *track = (Track){
        .key = key,
        .sees_wakeups = scheduler->traces_all_wakeups && !scheduler->is_contained,
        .state = SPAN_UNKNOWN,
        .since_ns = since_ns,
        .cpu = SAMPLE_CPU_UNKNOWN,
    };
    g_hash_table_insert(scheduler->tracks, GUINT_TO_POINTER(key.tid), track);
    return track;
}

static uint64_t now_ns(const Scheduler *scheduler)
{
    uint64_t monotonic = monotonic_ns();
    return monotonic - MIN(monotonic, scheduler->target->origin_ns);
}

static void add_peek(Scheduler *scheduler, Peek peek)
{
    Peek *kept = g_new(Peek, 1);
    *kept = peek;
    kept->time_ns = now_ns(scheduler);
    g_queue_push_tail(&scheduler->peeks, kept);
}

static void add_state_peek(Scheduler *scheduler, ThreadKey key)
{
    Peek peek = { PEEK_STATE, key, SPAN_UNKNOWN };
    bool is_blocked;
    if (peek_state(key, &is_blocked, &peek.cpu))
        peek.value = is_blocked ? SPAN_BLOCKED : SPAN_RUNNING;
    add_peek(scheduler, peek);
}

static void add_delay_peek(Scheduler *scheduler, ThreadKey key)
{
    Peek peek = { PEEK_DELAY, key };
    if (peek_delay_ns(key, &peek.value))
        add_peek(scheduler, peek);
}

static void take_census(Scheduler *scheduler)
{
    g_autoptr(GArray) threads = peek_threads(scheduler->book.plan, scheduler->target);
    ARRAY_FOR_EACH(const ThreadKey, key, threads) {
        if (!find(scheduler, key->tid))
            add_state_peek(scheduler, *key);
        if (!scheduler->traces_all_wakeups || scheduler->is_contained)
            add_delay_peek(scheduler, *key);
    }
    g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
    POINTERS_FOR_EACH(Track, track, tracks)
        if (track->state == SPAN_UNKNOWN)
            add_state_peek(scheduler, track->key);
    scheduler->needs_census = false;
    scheduler->census_ns = now_ns(scheduler);
}

static void use_state_peek(Scheduler *scheduler, Track *track, const Peek *peek)
{
    if (!track && peek->value != SPAN_UNKNOWN)
        track = add(scheduler, peek->key, scheduler->gap_end_ns);
    if (!track || track->state != SPAN_UNKNOWN)
        return;
    track->state = (SpanState)peek->value;
    track->earlier_ns = 0;
    track->has_ended |= peek->value == SPAN_UNKNOWN;
    track->cpu = peek->cpu;
}

static void use_peek(Scheduler *scheduler, const Peek *peek, uint64_t time_ns)
{
    Track *track = find(scheduler, peek->key.tid);
    if (peek->kind == PEEK_STATE)
        use_state_peek(scheduler, track, peek);
    else if (track && peek->kind == PEEK_DELAY)
        track_settle_delay(track, &scheduler->book, time_ns, peek->value);
    else if (track && track->state == SPAN_BLOCKED && track_start_ns(track) == peek->start_ns)
        track->stack = (Id)peek->value;
}

static void use_peeks(Scheduler *scheduler, uint64_t until_ns, uint64_t time_ns)
{
    while (scheduler->peeks.head && ((const Peek *)scheduler->peeks.head->data)->time_ns <= until_ns) {
        g_autofree Peek *peek = g_queue_pop_head(&scheduler->peeks);
        use_peek(scheduler, peek, time_ns);
    }
}

static void forget_states(Scheduler *scheduler, uint64_t time_ns)
{
    g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
    POINTERS_FOR_EACH(Track, track, tracks) {
        // It may have been renamed, and its exit may be among what is lost.
        track->thread = 0;
        track_turn(track, &scheduler->book, time_ns, END_NONE, SPAN_UNKNOWN);
        track->knows_kernels_delay = track->has_run = false;
    }
}

static void catch_up(Scheduler *scheduler, uint64_t time_ns)
{
    if (scheduler->is_in_gap && time_ns >= scheduler->gap_end_ns) {
        scheduler->is_in_gap = false;
        scheduler->needs_census = true;
        forget_states(scheduler, scheduler->gap_end_ns);
    }
    use_peeks(scheduler, time_ns, time_ns);
}

static void take_gap(Tracer *tracer, uint64_t from_ns, uint64_t to_ns)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    catch_up(scheduler, from_ns);
    if (!scheduler->is_in_gap)
        forget_states(scheduler, from_ns);
    scheduler->is_in_gap = true;
    scheduler->gap_end_ns = MAX(scheduler->gap_end_ns, to_ns);
    g_queue_clear_full(&scheduler->peeks, g_free);
}

static void end_track(Scheduler *scheduler, Track *track, uint64_t time_ns)
{
    track->thread = 0;
    track_turn(track, &scheduler->book, time_ns, END_EXITS, SPAN_UNKNOWN);
    track->has_ended = true;
}

static void take_birth(Scheduler *scheduler, const TaskEvent *event)
{
    const Track *known = find(scheduler, event->tid);
    if (known && !known->has_ended && known->state != SPAN_UNKNOWN)
        return;
    Track *track = add(scheduler, (ThreadKey){ event->pid, event->tid }, event->time_ns);
    track->cpu = event->cpu;
    track->knows_kernels_delay = true;
    if (!scheduler->is_in_gap)
        track->state = SPAN_RUNNABLE;
}

// Whichever thread calls execve() becomes the first, and then that one has ended.
static void take_exec(Scheduler *scheduler, const TaskEvent *event)
{
    Track *track = find(scheduler, event->tid);
    if (track && track->has_ended) {
        g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
        POINTERS_FOR_EACH(Track, other, tracks)
            if (other->key.pid == event->pid)
                end_track(scheduler, other, event->time_ns);
    }
    if (!track || track->has_ended)
        track = add(scheduler, (ThreadKey){ event->pid, event->tid }, event->time_ns);
    track->thread = 0;
    track->cpu = event->cpu;
    track->has_run = true;
    if (!scheduler->is_in_gap && track->state == SPAN_UNKNOWN)
        track->state = SPAN_RUNNING;
}

// NULL if it has ended.
static Track *meet(Scheduler *scheduler, ThreadKey key, uint64_t time_ns)
{
    Track *track = find(scheduler, key.tid);
    if (!track) {
        bool was_there = !scheduler->is_in_gap && (scheduler->needs_census || time_ns < scheduler->census_ns);
        track = add(scheduler, key, was_there ? scheduler->gap_end_ns : time_ns);
    }
    return track->has_ended ? NULL : track;
}

static void take_task(Tracer *tracer, const TaskEvent *event)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    catch_up(scheduler, event->time_ns);
    if (event->change == TASK_BORN || event->change == TASK_EXECUTES) {
        (event->change == TASK_BORN ? take_birth : take_exec)(scheduler, event);
        return;
    }
    Track *track = meet(scheduler, (ThreadKey){ event->pid, event->tid }, event->time_ns);
    if (!track)
        return;
    if (event->change == TASK_ENDS) {
        if (!scheduler->is_in_gap && track->state == SPAN_UNKNOWN)
            track->state = SPAN_RUNNING;
        track->cpu = event->cpu;
        end_track(scheduler, track, event->time_ns);
    } else if (scheduler->is_in_gap) {
        track->cpu = event->cpu;
    } else if (event->change == TASK_RUNS) {
        track_run(track, &scheduler->book, event->time_ns, event->cpu);
    } else {
        track_leave_cpu(track, &scheduler->book, event->time_ns, event->cpu, event->change == TASK_BLOCKS);
    }
}

static void take_wakeup(Scheduler *scheduler, const Hit *hit, Track *own)
{
    uint64_t tid = (uint64_t)hit->fields[FIELD_WOKEN_PID];
    Track *track =
        find(scheduler, (uint32_t)(scheduler->is_contained ? int_map_get(&scheduler->own_tids, tid) : tid));
    // One that runs or waits for a CPU had not yet gone to sleep.
    if (!track || track->has_ended || track->state == SPAN_RUNNING || track->state == SPAN_RUNNABLE)
        return;
    if (hit->fields[FIELD_FLAGS] & FLAGS_IN_INTERRUPT || !hit->fields[FIELD_OWN_PID]) {
        track_wake(track, &scheduler->book, hit->time_ns, END_INTERRUPT, 0);
        return;
    }
    Id waker = own && own->thread ? own->thread : hit->tid && hit->tid != TASK_ID_NONE ? hit_thread(hit) : 0;
    track_wake(track, &scheduler->book, hit->time_ns, END_WOKEN, waker);
}

static void take_hit(Tracer *tracer, const Hit *hit)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    catch_up(scheduler, hit->time_ns);
    if (scheduler->is_in_gap)
        return;
    Track *own = hit->point == POINT_WAKING
                     ? find(scheduler, hit->tid)
                     : meet(scheduler, (ThreadKey){ hit->pid, hit->tid }, hit->time_ns);
    if (own && scheduler->is_contained) {
        int_map_set(&scheduler->own_tids, (uint64_t)hit->fields[FIELD_OWN_PID], hit->tid);
        own->sees_wakeups = scheduler->traces_all_wakeups;
    }
    if (hit->point == POINT_WAKING)
        take_wakeup(scheduler, hit, own);
    else if (own)
        own->stack = hit_stack(hit);
}

static void peek_at(Scheduler *scheduler, Track *track, uint64_t time_ns)
{
    if (track->unsplit_ns || (!track->sees_wakeups && !track->knows_kernels_delay))
        add_delay_peek(scheduler, track->key);
    if (!scheduler->wants_stacks || track->state != SPAN_BLOCKED || track->stack || track->was_peeked_at ||
        time_ns < track_start_ns(track) + SPAN_LONG_NS)
        return;
    track->was_peeked_at = true;
    Id stack = peek_stack(track->key, tracing_converter(scheduler->book.tracing), scheduler->book.writer);
    add_peek(scheduler, (Peek){ PEEK_STACK, track->key, stack, .start_ns = track_start_ns(track) });
}

static void advance(Tracer *tracer, uint64_t time_ns)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    catch_up(scheduler, time_ns);
    if (scheduler->is_in_gap)
        return;
    if (scheduler->needs_census)
        take_census(scheduler);
    // From a random one on, so that each gets its turn where there is no time for all.
    g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
    uint64_t end_ns = monotonic_ns() + PEEKING_NS_MAX;
    for (guint i = 0, first = g_random_int() >> 1; i < tracks->len && monotonic_ns() < end_ns; i++)
        peek_at(scheduler, tracks->pdata[(first + i) % tracks->len], time_ns);
}

// No record tells that a thread has been moved out of a cgroup.
static bool has_left(const Scheduler *scheduler, const Track *track, uint64_t time_ns)
{
    return scheduler->book.plan->target == TARGET_CGROUP && track->state != SPAN_BLOCKED &&
           time_ns > track_start_ns(track) + SPAN_LONG_NS &&
           scope_has_lost(scheduler->target->scope, (pid_t)track->key.pid);
}

static gboolean is_long_over(G_GNUC_UNUSED void *tid, void *value, void *time_ns)
{
    const Track *track = value;
    return track->has_ended && *(const uint64_t *)time_ns > track->since_ns + ENDED_LINGERS_NS;
}

// No record is to come, so what /proc says now must do for the end.
static void conclude(Scheduler *scheduler, uint64_t time_ns)
{
    if (scheduler->needs_census && time_ns)
        take_census(scheduler);
    g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
    POINTERS_FOR_EACH(Track, track, tracks)
        if (track->unsplit_ns && now_ns(scheduler) < time_ns + SPAN_LONG_NS)
            add_delay_peek(scheduler, track->key);
    use_peeks(scheduler, UINT64_MAX, time_ns);
}

static void flush(Tracer *tracer, uint64_t time_ns, bool is_last)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    catch_up(scheduler, time_ns);
    if (is_last && !scheduler->is_in_gap)
        conclude(scheduler, time_ns);
    g_autoptr(GPtrArray) tracks = live_tracks(scheduler);
    POINTERS_FOR_EACH(Track, track, tracks) {
        if (has_left(scheduler, track, time_ns))
            g_hash_table_remove(scheduler->tracks, GUINT_TO_POINTER(track->key.tid));
        else
            track_cut(track, &scheduler->book, time_ns);
    }
    g_hash_table_foreach_remove(scheduler->tracks, is_long_over, &time_ns);
}

static void start(Tracer *tracer, const TraceTarget *target)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    scheduler->target = target;
    scheduler->book.tracing = target->tracing;
    if (scheduler->needs_census && !scheduler->book.plan->delay_ns)
        take_census(scheduler);
}

static void destroy(Tracer *tracer)
{
    Scheduler *scheduler = (Scheduler *)tracer;
    g_queue_clear_full(&scheduler->peeks, g_free);
    int_map_clear(&scheduler->own_tids);
    g_hash_table_unref(scheduler->tracks);
    g_free(scheduler);
}

Tracer *scheduler_tracer_new(const Plan *plan, Writer *writer)
{
    const json_t *options = json_object_get(plan->details, "sched");
    const char *wakeups = document_string(options, "wakeups");
    bool wants_stacks = json_is_true(json_object_get(options, "stacks"));
    Scheduler *scheduler = g_new(Scheduler, 1);
    *scheduler = (Scheduler){
        .base = { .wants_switches = true, start, take_hit, take_task, take_gap, advance, flush, destroy },
        .book = { plan, writer, .is_on_all_cpus = json_is_true(json_object_get(options, "all_cpus")) },
        .tracks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .traces_all_wakeups = g_strcmp0(wakeups, "all") == 0,
        // Most of a machine's threads are the kernel's, and idle.
        .wants_stacks = wants_stacks && plan->target != TARGET_SYSTEM,
        .is_contained = !host_is_first_pid_namespace(),
        .needs_census = plan->target != TARGET_COMMAND || plan->delay_ns,
    };
    if (wakeups)
        scheduler->base.points[POINT_WAKING] = (Tracepoint){ "sched/sched_waking",
                                                             { "common_pid", "common_flags", "pid" },
                                                             .is_everywhere = scheduler->traces_all_wakeups };
    // A higher bit marks a preemption.
    if (wakeups && wants_stacks)
        scheduler->base.points[POINT_BLOCKING] =
            (Tracepoint){ "sched/sched_switch", { "common_pid" }, "prev_state & 255", .has_stack = true };
    return &scheduler->base;
}
