// The waits of any program, from the kernel's tracepoints on its futex calls.
#include "base/parse.h"
#include "collect/locks/ledger.h"
#include "collect/proc.h"
#include "collect/trace/peek.h"
#include "inject/locks/futex.h"

// Each call has three points.
enum { POINT_ENTRY, POINT_STACK, POINT_EXIT, POINTS_PER_CALL };
static const long calls[] = { SYS_futex, CALL_FUTEX_WAITV, CALL_FUTEX_WAIT };

#define POINTS(call, is_new, ...)                                                                  \
    { "syscalls/sys_enter_" call, { __VA_ARGS__ }, .is_optional = is_new },                        \
        { "syscalls/sys_enter_" call, { __VA_ARGS__ }, .has_stack = true, .is_optional = is_new }, \
    {                                                                                              \
        "syscalls/sys_exit_" call, { "ret" }, .is_optional = is_new                                \
    }

typedef struct {
    Account *account;
    uint32_t waiters;
    uint64_t unblamed_ns; // waited since it was last woken
    uint64_t counted_ns;  // until when
    bool is_handed_over;  // the holder has let go, and the waiter that it woke has not run yet
} Futex;

// A thread's futex call.
typedef struct {
    uint32_t pid, tid;
    Futex *futex; // NULL if it has neither waited nor made others wait
    uint64_t address;
    FutexDeed deed;
    Id stack;
    uint64_t began_ns;
    uint64_t counted_ns;
    uint64_t blame_ns; // of one that wakes
} Call;

typedef struct {
    GHashTable *calls; // by thread
    IntMap futexes;    // by address
    bool has_lost_leader;
} Caller;

typedef struct {
    Tracer base;
    const Plan *plan;
    Writer *writer;
    const TraceTarget *target;
    StackNamer *namer;
    Ledger *ledger;
    GHashTable *callers; // by process
    uint64_t period_ns;  // the start of what the ledger holds
    uint64_t blind_ns;   // the end of the last gap
    uint64_t gaps_ns;
    GArray *sleepers; // of Call: the waits that /proc shows, which may be older than the tracing
    uint64_t read_ns; // when they were read; UINT64_MAX once they are settled
    IntMap awake;     // until then, the threads that have had a hit
} FutexTracer;

static void caller_free(void *pointer)
{
    Caller *caller = pointer;
    INT_MAP_FOR_EACH(slot, &caller->futexes)
        g_free((Futex *)slot->value);
    int_map_clear(&caller->futexes);
    g_hash_table_unref(caller->calls);
    g_free(caller);
}

static Caller *caller_of(FutexTracer *tracer, uint32_t pid)
{
    Caller *caller = g_hash_table_lookup(tracer->callers, GUINT_TO_POINTER(pid));
    if (!caller) {
        g_hash_table_insert(tracer->callers, GUINT_TO_POINTER(pid), caller = g_new0(Caller, 1));
        caller->calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    return caller;
}

static Call *call_of(Caller *caller, uint32_t tid)
{
    Call *call = g_hash_table_lookup(caller->calls, GUINT_TO_POINTER(tid));
    if (!call)
        g_hash_table_insert(caller->calls, GUINT_TO_POINTER(tid), call = g_new0(Call, 1));
    return call;
}

static bool is_waiting(const Call *call)
{
    return call->futex && call->deed >= FUTEX_WAITS;
}

static void follow_queue(Futex *futex, uint64_t time_ns)
{
    if (!futex->is_handed_over && time_ns > futex->counted_ns)
        futex->unblamed_ns += futex->waiters * (time_ns - futex->counted_ns);
    futex->counted_ns = MAX(futex->counted_ns, time_ns);
}

static void begin_wait(FutexTracer *tracer, Call *call, uint64_t time_ns)
{
    Caller *caller = caller_of(tracer, call->pid);
    Futex *futex = (Futex *)int_map_get(&caller->futexes, call->address);
    if (!futex) {
        int_map_set(&caller->futexes, call->address, (uintptr_t)(futex = g_new0(Futex, 1)));
        futex->account =
            ledger_open(tracer->ledger, tracer->namer, (LockAddress){ call->pid, LOCK_FUTEX, call->address });
    }
    follow_queue(futex, time_ns);
    futex->is_handed_over = false;
    futex->waiters++;
    call->futex = futex;
    call->began_ns = call->counted_ns = time_ns;
    LockUseRecord *use = ledger_use(tracer->ledger, futex->account);
    use->waits++;
    use->mutex_waits += call->deed == FUTEX_WAITS_AS_MUTEX;
    use->most_waiters = MAX(use->most_waiters, futex->waiters);
}

static void count_wait(FutexTracer *tracer, Call *call, uint64_t time_ns)
{
    if (!is_waiting(call) || time_ns <= call->counted_ns)
        return;
    Account *account = call->futex->account;
    LockUseRecord *use = ledger_use(tracer->ledger, account);
    use->waited_ns += time_ns - call->counted_ns;
    use->longest_ns = MAX(use->longest_ns, time_ns - call->began_ns);
    use->most_waiters = MAX(use->most_waiters, call->futex->waiters);
    ledger_add_stack(tracer->ledger, account,
                     (LockStackRecord){ .stack = call->stack, .waited_ns = time_ns - call->counted_ns });
    call->counted_ns = time_ns;
}

static void end_call(FutexTracer *tracer, Call *call, uint64_t time_ns)
{
    count_wait(tracer, call, time_ns);
    Futex *futex = call->futex;
    if (is_waiting(call)) {
        follow_queue(futex, time_ns);
        futex->is_handed_over = false;
        futex->unblamed_ns = --futex->waiters ? futex->unblamed_ns : 0;
    } else if (call->blame_ns) {
        ledger_add_stack(
            tracer->ledger, futex->account,
            (LockStackRecord){ .role = ROLE_HOLDER, .stack = call->stack, .waited_ns = call->blame_ns });
    }
    *call = (Call){ 0 };
}

static void begin_call(FutexTracer *tracer, const Hit *hit, Call *call)
{
    if (call->deed)
        end_call(tracer, call, call->counted_ns);
    call->pid = hit->pid;
    call->tid = hit->tid;
    call->address = (uint64_t)hit->fields[0];
    call->deed =
        futex_deed(calls[hit->point / POINTS_PER_CALL], (uint64_t)hit->fields[1], (uint64_t)hit->fields[2]);
    Futex *futex = (Futex *)int_map_get(&caller_of(tracer, hit->pid)->futexes, call->address);
    if (call->deed >= FUTEX_WAITS && number_list_contains(tracer->plan->cpus, (int)hit->cpu)) {
        begin_wait(tracer, call, hit->time_ns);
    } else if (call->deed == FUTEX_WAKES && futex) {
        follow_queue(futex, hit->time_ns);
        call->futex = futex;
        call->blame_ns = futex->unblamed_ns;
        futex->unblamed_ns = 0;
        futex->is_handed_over = true;
    }
}

static bool read_sleeper(FutexTracer *tracer, uint32_t pid, uint32_t tid, Call *call)
{
    BlockedCall blocked;
    if (!peek_call((ThreadKey){ pid, tid }, &blocked))
        return false;
    *call = (Call){ pid, tid, .address = blocked.arguments[0],
                    .deed = futex_deed(blocked.number, blocked.arguments[1], blocked.arguments[2]) };
    if (call->deed >= FUTEX_WAITS)
        call->stack = stack_of_blocked(tracer->namer, pid, tid, blocked.place, 0);
    return call->deed >= FUTEX_WAITS;
}

// The stack of a long wait may have been one of those that rationing dropped.
static void count_open_wait(FutexTracer *tracer, Call *call, uint64_t time_ns)
{
    Call now;
    bool is_first_count = call->counted_ns == call->began_ns;
    if (is_waiting(call) && !call->stack && is_first_count &&
        read_sleeper(tracer, call->pid, call->tid, &now) && now.address == call->address)
        call->stack = now.stack;
    count_wait(tracer, call, time_ns);
}

typedef void CallVisitor(FutexTracer *tracer, Call *call, uint64_t time_ns);

static void visit_calls_of(FutexTracer *tracer, Caller *caller, CallVisitor *visit, uint64_t time_ns)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, caller->calls);
    for (Call *call; g_hash_table_iter_next(&all, NULL, (void **)&call);)
        visit(tracer, call, time_ns);
}

static void visit_calls(FutexTracer *tracer, CallVisitor *visit, uint64_t time_ns)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, tracer->callers);
    for (Caller *caller; g_hash_table_iter_next(&all, NULL, (void **)&caller);)
        visit_calls_of(tracer, caller, visit, time_ns);
}

static void write_period(FutexTracer *tracer, uint64_t until_ns)
{
    visit_calls(tracer, count_open_wait, until_ns);
    ledger_write(tracer->ledger, tracer->period_ns);
    tracer->period_ns = until_ns;
}

static void pass_ticks(FutexTracer *tracer, uint64_t time_ns)
{
    uint64_t tick_ns = tracer->plan->poll_ns;
    while (tracer->period_ns / tick_ns < time_ns / tick_ns)
        write_period(tracer, (tracer->period_ns / tick_ns + 1) * tick_ns);
}

static void take_hit(Tracer *base, const Hit *hit)
{
    FutexTracer *tracer = (FutexTracer *)base;
    pass_ticks(tracer, hit->time_ns);
    if (tracer->read_ns != UINT64_MAX)
        int_map_set(&tracer->awake, hit->tid, true);
    if (hit->time_ns < tracer->blind_ns)
        return;
    Call *call = call_of(caller_of(tracer, hit->pid), hit->tid);
    if (hit->point % POINTS_PER_CALL == POINT_ENTRY)
        begin_call(tracer, hit, call);
    else if (hit->point % POINTS_PER_CALL == POINT_STACK)
        call->stack = stack_of_sample(tracer->namer, hit->record, 0);
    else
        end_call(tracer, call, hit->time_ns);
}

static void take_task(Tracer *base, const TaskEvent *event)
{
    FutexTracer *tracer = (FutexTracer *)base;
    Caller *caller = g_hash_table_lookup(tracer->callers, GUINT_TO_POINTER(event->pid));
    if (!caller || (event->change != TASK_ENDS && event->change != TASK_EXECUTES))
        return;
    pass_ticks(tracer, event->time_ns);
    if (event->change == TASK_ENDS) {
        end_call(tracer, call_of(caller, event->tid), event->time_ns);
        g_hash_table_remove(caller->calls, GUINT_TO_POINTER(event->tid));
        caller->has_lost_leader |= event->tid == event->pid;
        if (!caller->has_lost_leader || g_hash_table_size(caller->calls))
            return;
    }
    visit_calls_of(tracer, caller, end_call, event->time_ns);
    INT_MAP_FOR_EACH(slot, &caller->futexes)
        ledger_close(tracer->ledger, ((Futex *)slot->value)->account);
    g_hash_table_remove(tracer->callers, GUINT_TO_POINTER(event->pid));
}

static void take_gap(Tracer *base, uint64_t from_ns, uint64_t to_ns)
{
    FutexTracer *tracer = (FutexTracer *)base;
    pass_ticks(tracer, from_ns);
    visit_calls(tracer, end_call, from_ns);
    tracer->gaps_ns += to_ns - MIN(to_ns, MAX(from_ns, tracer->blind_ns));
    tracer->blind_ns = MAX(tracer->blind_ns, to_ns);
}

static void read_sleepers(FutexTracer *tracer)
{
    tracer->sleepers = g_array_new(false, false, sizeof(Call));
    ARRAY_FOR_EACH(const int, pid, tracer->target->pids) {
        g_autoptr(GArray) tids = proc_threads(*pid);
        Call sleeper;
        ARRAY_FOR_EACH(const int, tid, tids)
            if (read_sleeper(tracer, (uint32_t)*pid, (uint32_t)*tid, &sleeper))
                g_array_append_val(tracer->sleepers, sleeper);
    }
    tracer->read_ns = monotonic_ns() - tracer->target->origin_ns;
}

// One that has had no hit by the time that it was seen has waited from the start.
static void settle_sleepers(FutexTracer *tracer)
{
    ARRAY_FOR_EACH(const Call, sleeper, tracer->sleepers) {
        if (int_map_get(&tracer->awake, sleeper->tid) || tracer->blind_ns)
            continue;
        Call *call = call_of(caller_of(tracer, sleeper->pid), sleeper->tid);
        *call = *sleeper;
        begin_wait(tracer, call, 0);
    }
    int_map_clear(&tracer->awake);
    tracer->read_ns = UINT64_MAX;
}

static void advance(Tracer *base, uint64_t time_ns)
{
    FutexTracer *tracer = (FutexTracer *)base;
    if (!tracer->sleepers && time_ns)
        read_sleepers(tracer);
    if (tracer->sleepers && time_ns >= tracer->read_ns)
        settle_sleepers(tracer);
}

// For a wait that goes on, no holder has come forward. That of a glibc mutex may be in a wait itself.
static void note_stuck(FutexTracer *tracer, Call *call, uint64_t time_ns)
{
    if (!is_waiting(call))
        return;
    uint64_t age_ns = time_ns - MIN(time_ns, call->began_ns);
    LockUseRecord *use = ledger_use(tracer->ledger, call->futex->account);
    use->stuck_ns = MAX(use->stuck_ns, age_ns);
    uint32_t owner = call->deed == FUTEX_WAITS_AS_MUTEX ? mutex_owner(call->tid, call->address) : 0;
    const Call *holder = g_hash_table_lookup(caller_of(tracer, call->pid)->calls, GUINT_TO_POINTER(owner));
    if (holder && is_waiting(holder))
        ledger_add_stack(
            tracer->ledger, call->futex->account,
            (LockStackRecord){ .role = ROLE_HOLDER, .stack = holder->stack, .waited_ns = age_ns });
}

static void finish(FutexTracer *tracer, uint64_t time_ns)
{
    if (tracer->sleepers && tracer->read_ns != UINT64_MAX)
        settle_sleepers(tracer);
    visit_calls(tracer, note_stuck, time_ns);
    if (tracer->gaps_ns)
        writer_note(tracer->writer,
                    "The kernel had no room for its records for %.3f s. Waits in that time, and the rest of "
                    "those that went on then, are missing.",
                    seconds_of(tracer->gaps_ns));
}

static void flush(Tracer *base, uint64_t time_ns, bool is_last)
{
    FutexTracer *tracer = (FutexTracer *)base;
    // The end of the last period belongs to it, and not to one more.
    pass_ticks(tracer, time_ns - (is_last && time_ns));
    if (is_last)
        finish(tracer, time_ns);
    write_period(tracer, time_ns);
}

static void start(Tracer *base, const TraceTarget *target)
{
    FutexTracer *tracer = (FutexTracer *)base;
    tracer->target = target;
    tracer->namer = stack_namer_new(tracing_converter(target->tracing));
}

static void destroy(Tracer *base)
{
    FutexTracer *tracer = (FutexTracer *)base;
    g_clear_pointer(&tracer->sleepers, g_array_unref);
    int_map_clear(&tracer->awake);
    g_hash_table_unref(tracer->callers);
    ledger_free(tracer->ledger);
    g_free(tracer->namer);
    g_free(tracer);
}

Tracer *futex_tracer_new(const Plan *plan, Writer *writer)
{
    FutexTracer *tracer = g_new(FutexTracer, 1);
    *tracer = (FutexTracer){
        .base = {
            .points = {
                POINTS("futex", false, "uaddr", "op", "val"),
                POINTS("futex_waitv", true, "waiters"),
                POINTS("futex_wait", true, "uaddr", "val"),
            },
            .start = start,
            .hit = take_hit,
            .task = take_task,
            .gap = take_gap,
            .advance = advance,
            .flush = flush,
            .destroy = destroy,
        },
        .plan = plan,
        .writer = writer,
        .ledger = ledger_new(writer),
        .callers = g_hash_table_new_full(NULL, NULL, NULL, caller_free),
    };
    return &tracer->base;
}
