// Gives each program its number, and each thread its entry among the waiters.
#include "inject/locks/locks.h"

Program program;
__thread Thread this_thread;

// All of this process's free entries are from here on.
static _Atomic uint32_t first_free;

static Waiter *claim_waiter(void)
{
    LockTable *table = program.table;
    for (uint32_t at = first_free; at < TABLE_WAITERS_MAX; at++) {
        Waiter *waiter = &table->waiters[at];
        if (LOAD(waiter->program) ||
            !atomic_compare_exchange_strong(&waiter->program, &(uint32_t){ 0 }, program.number))
            continue;
        first_free = at + 1;
        raise_to(&table->waiters_used, at + 1);
        return waiter;
    }
    return NULL;
}

static void enter_thread(void)
{
    uint32_t tid = (uint32_t)RAW(gettid);
    this_thread = (Thread){ .random = hash_of(tid + clock_ns(), 64), .waiter = claim_waiter() };
    Waiter *waiter = this_thread.waiter;
    if (!waiter)
        return;
    waiter->pid = (uint32_t)library.pid;
    waiter->began_ns = 0;
    waiter->stack_high = stack_bounds.high;
    waiter->tid = tid;
}

static void begin_thread(void *room)
{
    (void)room;
    enter_thread();
}

// A thread that was cancelled gets here from inside its wait.
static void end_thread(void)
{
    wait_end(WAIT_ABANDONED);
    Waiter *waiter = this_thread.waiter;
    this_thread.waiter = NULL;
    if (!waiter)
        return;
    waiter->tid = 0;
    waiter->program = 0;
    uint32_t at = (uint32_t)(waiter - program.table->waiters);
    for (uint32_t first = first_free; at < first;)
        atomic_compare_exchange_weak(&first_free, &first, at);
}

static void begin_program(void)
{
    enum { TRIES = 8 };
    program.table = library_table();
    program.number = ++program.table->programs;
    program.clock_cost_ns = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        uint64_t before_ns = clock_ns(), cost_ns = clock_ns() - before_ns;
        program.clock_cost_ns = cost_ns < program.clock_cost_ns ? cost_ns : program.clock_cost_ns;
    }
}

// The entries that it knows of are its parent's.
static void begin_child(void)
{
    index_clear();
    this_thread = (Thread){ 0 };
    first_free = 0;
    if (!library_is_active())
        return;
    begin_program();
    enter_thread();
}

const Hooks hooks = {
    .thread_began = begin_thread,
    .thread_ends = end_thread,
    .process_began = begin_program,
    .forked = begin_child,
    .is_often_silent = true,
};
