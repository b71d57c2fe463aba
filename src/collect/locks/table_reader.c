#include "collect/locks/table_reader.h"

#include "collect/injection/injection.h"
#include "collect/proc.h"

#include <sys/syscall.h>

G_STATIC_ASSERT((int)KIND_COUNT == LOCK_KIND_COUNT && (int)KIND_FUTEX == LOCK_FUTEX);

#define STUCK_WAIT_NS (200 * NS_PER_MS)
#define FIRST_STACK_PATIENCE_NS (50 * NS_PER_MS)

// A lock's counts when they were last read.
typedef struct {
    Account *account; // NULL until its entry is filled, and after its program has ended
    uint64_t met_ns;  // when that was found filled, or 0
    uint32_t program;
    uint64_t waits, waited_ns, holds, held_ns, mutex_waits;
} Counted;

// The wait that a thread was in at the last survey.
typedef struct {
    uint64_t began_ns; // 0 for none
    uint32_t lock;
    Id stack;
    Id holder_stack; // if the holder of its mutex is in a wait too
} Surveyed;

struct TableReader {
    LockTable *table;
    Ledger *ledger;
    StackNamer *namer;
    GArray *locks; // of Counted, as in the table
    guint first_unmet;
    GArray *waiters; // of Surveyed, as in the table
    IntMap ends;     // a program's number to when it was found to have ended
    uint64_t origin_ns;
};

TableReader *table_reader_new(LockTable *table, Ledger *ledger, StackNamer *namer)
{
    table->locks_used = KIND_COUNT;
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        table->locks[kind] = (Lock){ .kind = kind, .program = UINT32_MAX };
    TableReader *reader = g_new(TableReader, 1);
    *reader = (TableReader){ table, ledger, namer, g_array_new(false, true, sizeof(Counted)),
                             .waiters = g_array_new(false, true, sizeof(Surveyed)) };
    return reader;
}

void table_reader_free(TableReader *reader)
{
    int_map_clear(&reader->ends);
    g_array_unref(reader->waiters);
    g_array_unref(reader->locks);
    g_free(reader);
}

// NULL if there is no such lock, yet or any more.
static Account *account_of(TableReader *reader, uint64_t index)
{
    if (index >= TABLE_LOCKS_MAX)
        return NULL;
    if (index >= reader->locks->len)
        g_array_set_size(reader->locks, (guint)index + 1);
    Counted *counted = &g_array_index(reader->locks, Counted, index);
    const Lock *lock = &reader->table->locks[index];
    if (counted->met_ns || !(counted->program = lock->program))
        return counted->account;
    uint32_t kind = lock->kind;
    LockAddress address = { lock->pid, MIN(kind, LOCK_SLEEP), lock->address, lock->made_by,
                            lock->first_caller };
    counted->met_ns = monotonic_ns();
    return counted->account = ledger_open(reader->ledger, reader->namer, address);
}

void table_reader_meet_locks(TableReader *reader, uint32_t used)
{
    for (guint index = reader->first_unmet; index < MIN(used, TABLE_LOCKS_MAX); index++) {
        account_of(reader, index);
        reader->first_unmet +=
            index == reader->first_unmet && g_array_index(reader->locks, Counted, index).met_ns;
    }
}

void table_reader_take_sample(TableReader *reader, const MessageHead *head, Id stack)
{
    Account *account = account_of(reader, head->details[DETAIL_LOCK]);
    LockStackRecord part = {
        .role = head->details[DETAIL_IS_HOLDER] ? ROLE_HOLDER : ROLE_WAITER,
        .stack = stack,
        .waited_ns = head->value,
        .holds = head->details[DETAIL_HOLDS],
        .held_ns = head->details[DETAIL_HELD_NS],
    };
    part.for_long_ns = part.holds && part.held_ns / part.holds >= LONG_HOLD_NS ? part.waited_ns : 0;
    if (account)
        ledger_add_stack(reader->ledger, account, part);
}

static Surveyed *surveyed_at(const TableReader *reader, guint index)
{
    return &g_array_index(reader->waiters, Surveyed, index);
}

// Gives the wait's stack the time until now, which the thread then leaves out of its own sample.
static void follow_wait(TableReader *reader, guint index, uint64_t known_ns)
{
    Waiter *waiter = &reader->table->waiters[index];
    Surveyed *seen = surveyed_at(reader, index);
    uint64_t began_ns = waiter->began_ns, unsampled_ns = waiter->unsampled_ns;
    if (began_ns != seen->began_ns)
        *seen = (Surveyed){ 0 };
    if (!began_ns || began_ns + LONG_WAIT_NS > known_ns)
        return;
    if (!seen->began_ns)
        *seen = (Surveyed){ began_ns, waiter->lock,
                            stack_of_blocked(reader->namer, waiter->pid, waiter->tid, waiter->place,
                                             waiter->stack_high) };
    uint64_t now_ns = monotonic_ns();
    Account *account = account_of(reader, seen->lock);
    if (account && seen->stack && unsampled_ns >= began_ns && unsampled_ns < now_ns &&
        waiter->began_ns == began_ns &&
        atomic_compare_exchange_strong(&waiter->unsampled_ns, &unsampled_ns, now_ns))
        ledger_add_stack(reader->ledger, account,
                         (LockStackRecord){ .stack = seen->stack, .waited_ns = now_ns - unsampled_ns });
}

static uint64_t age_of(const TableReader *reader, const Surveyed *seen, uint64_t now_ns)
{
    return now_ns - MIN(now_ns, MAX(seen->began_ns, reader->origin_ns));
}

// NULL unless the wait that the last survey saw goes on.
static Account *still_awaited(TableReader *reader, guint index)
{
    const Surveyed *seen = surveyed_at(reader, index);
    return seen->began_ns && seen->began_ns == reader->table->waiters[index].began_ns
               ? account_of(reader, seen->lock)
               : NULL;
}

// For a wait that will never end, no holder will come forward.
static void give_up_on(TableReader *reader, guint index, uint64_t now_ns)
{
    Surveyed *seen = surveyed_at(reader, index);
    Account *account = still_awaited(reader, index);
    uint64_t age_ns = age_of(reader, seen, now_ns);
    if (account) {
        LockUseRecord *use = ledger_use(reader->ledger, account);
        use->stuck_ns = MAX(use->stuck_ns, age_ns);
        use->longest_ns = MAX(use->longest_ns, age_ns);
    }
    if (account && seen->holder_stack)
        ledger_add_stack(
            reader->ledger, account,
            (LockStackRecord){ .role = ROLE_HOLDER, .stack = seen->holder_stack, .waited_ns = age_ns });
    *seen = (Surveyed){ 0 };
}

// A thread ends its wait before it ends, unless its whole program does. A dead first thread keeps its id.
static bool has_vanished(const Waiter *waiter, uint32_t tid)
{
    uint64_t began_ns = waiter->began_ns;
    pid_t pid = (pid_t)waiter->pid;
    if (!began_ns)
        return pid == (pid_t)tid && proc_is_gone(pid);
    bool is_gone =
        pid == (pid_t)tid ? !proc_is_running(pid) : syscall(SYS_tgkill, pid, tid, 0) != 0 && errno == ESRCH;
    return is_gone && waiter->began_ns == began_ns && waiter->tid == tid;
}

static void find_ended_programs(TableReader *reader, uint64_t now_ns)
{
    g_auto(IntMap) latest = { 0 }; // by process
    for (guint index = 0; index < reader->waiters->len; index++) {
        const Waiter *waiter = &reader->table->waiters[index];
        uint32_t tid = waiter->tid, program = waiter->program, pid = waiter->pid;
        if ((pid_t)tid <= 0 || (pid_t)pid <= 0 || !program || waiter->tid != tid)
            continue;
        uint64_t other = int_map_get(&latest, pid);
        int_map_set(&latest, pid, MAX(other, program));
        if (other && other != program)
            int_map_set(&reader->ends, MIN(other, program), now_ns);
        if (has_vanished(waiter, tid))
            int_map_set(&reader->ends, program, now_ns);
    }
}

static void find_blocked_holders(TableReader *reader, const IntMap *stacks, uint64_t now_ns)
{
    for (guint index = 0; index < reader->waiters->len; index++) {
        Surveyed *seen = surveyed_at(reader, index);
        if (!seen->began_ns || seen->began_ns + STUCK_WAIT_NS > now_ns || seen->lock >= TABLE_LOCKS_MAX)
            continue;
        const Lock *lock = &reader->table->locks[seen->lock];
        uint32_t owner =
            lock->kind == KIND_MUTEX ? mutex_owner(reader->table->waiters[index].tid, lock->address) : 0;
        if (owner)
            seen->holder_stack = (Id)int_map_get(stacks, owner);
    }
}

void table_reader_survey(TableReader *reader, uint64_t known_ns)
{
    uint32_t used = reader->table->waiters_used;
    g_array_set_size(reader->waiters, MIN(used, TABLE_WAITERS_MAX));
    uint64_t now_ns = monotonic_ns();
    find_ended_programs(reader, now_ns);
    g_auto(IntMap) stacks = { 0 }; // by thread
    for (guint index = 0; index < reader->waiters->len; index++) {
        Waiter *waiter = &reader->table->waiters[index];
        if (!waiter->tid) {
            *surveyed_at(reader, index) = (Surveyed){ 0 };
            continue;
        }
        follow_wait(reader, index, known_ns);
        if (surveyed_at(reader, index)->stack)
            int_map_set(&stacks, waiter->tid, surveyed_at(reader, index)->stack);
        if (!int_map_get(&reader->ends, waiter->program))
            continue;
        give_up_on(reader, index, now_ns);
        waiter->tid = 0;
        waiter->program = 0;
    }
    find_blocked_holders(reader, &stacks, now_ns);
}

static void count_lock(TableReader *reader, Lock *lock, Counted *counted)
{
    uint64_t end_ns = int_map_get(&reader->ends, counted->program);
    uint64_t queue = lock->queue, now_ns = end_ns ? end_ns : monotonic_ns();
    uint64_t waited_ns = queue_growth_ns(counted->waited_ns, queue_waited_ns(queue, now_ns));
    uint64_t waits = take_growth(&counted->waits, lock->waits);
    uint64_t holds = take_growth(&counted->holds, lock->holds);
    counted->waited_ns += waited_ns;
    if (waits || waited_ns || holds) {
        LockUseRecord *use = ledger_use(reader->ledger, counted->account);
        uint64_t longest_ns = atomic_exchange(&lock->longest_ns, 0);
        uint32_t most_waiters = atomic_exchange(&lock->most_waiters, queue_length(queue));
        use->waits += waits;
        use->waited_ns += waited_ns;
        use->longest_ns = MIN(MAX(use->longest_ns, longest_ns), now_ns - MIN(now_ns, reader->origin_ns));
        use->holds += holds;
        use->held_ns += take_growth(&counted->held_ns, lock->held_ns);
        use->mutex_waits += take_growth(&counted->mutex_waits, lock->mutex_waits);
        // A report on this period alone could not tell that this is not a semaphore's only wait.
        use->mutex_waits += lock->kind == KIND_SEMAPHORE && counted->waits > 1;
        use->most_waiters = MAX(use->most_waiters, most_waiters);
    }
    if (end_ns)
        ledger_close(reader->ledger, g_steal_pointer(&counted->account));
}

// A wait that has just begun has sent no stack yet. Its lock would be written under another name than the
// stack gives, so its counts are left for the next period.
static bool awaits_stack(const TableReader *reader, const Counted *counted, uint64_t now_ns)
{
    return !account_has_stack(counted->account) && counted->met_ns > reader->origin_ns &&
           counted->met_ns + FIRST_STACK_PATIENCE_NS > now_ns &&
           !int_map_get(&reader->ends, counted->program);
}

void table_reader_count(TableReader *reader, uint64_t origin_ns, bool is_last)
{
    reader->origin_ns = origin_ns;
    uint64_t now_ns = monotonic_ns();
    for (guint index = 0; index < reader->waiters->len; index++) {
        const Surveyed *seen = surveyed_at(reader, index);
        Account *account = still_awaited(reader, index);
        LockUseRecord *use = account ? ledger_use(reader->ledger, account) : NULL;
        if (use)
            use->longest_ns = MAX(use->longest_ns, age_of(reader, seen, now_ns));
        if (is_last)
            give_up_on(reader, index, now_ns);
    }
    for (guint index = 0; index < reader->locks->len; index++) {
        Counted *counted = &g_array_index(reader->locks, Counted, index);
        if (counted->account && (is_last || !awaits_stack(reader, counted, now_ns)))
            count_lock(reader, &reader->table->locks[index], counted);
    }
    int_map_clear(&reader->ends);
}
