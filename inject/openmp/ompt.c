// LLVM's runtime, and Intel's and others that are made of it, through OpenMP's interface for tools. The
// numbers are those of the OpenMP 5.1 specification, section 4.4.
#include "inject/openmp/teams.h"

#include <stdlib.h>

typedef union {
    uint64_t value;
    void *pointer;
} Data;

enum { ON_PARALLEL_BEGIN = 3, ON_PARALLEL_END, ON_TASK_SCHEDULE = 6, ON_IMPLICIT_TASK, ON_WAIT = 16 };
enum { ON_MUTEX_ACQUIRE = 26, ON_MUTEX_ACQUIRED };
enum { SCOPE_BEGIN = 1 };
enum { SYNC_IMPLICIT = 2, SYNC_TASKWAIT = 5, SYNC_TASKGROUP, SYNC_REDUCTION, SYNC_END_OF_PARALLEL = 9 };
enum { MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7 };
enum { TASK_INITIAL = 1, PARALLEL_LEAGUE = 0x40000000 };

// A task's data is 0 until it first runs. Then it is what the task was in when it last gave way, and this
// bit.
enum { IS_IMPLICIT = 1 };

static void on_parallel_begin(Data *task, const void *frame, Data *parallel, unsigned size, int flags,
                              const void *caller)
{
    (void)task, (void)frame, (void)size;
    uintptr_t address = coming_region ? coming_region : (uintptr_t)caller;
    Team *team = parallel->pointer = flags & PARALLEL_LEAGUE ? NULL : team_begin(address);
    coming_region = 0;
    if (team)
        team->caller = (uintptr_t)caller;
}

static void on_parallel_end(Data *parallel, Data *task, int flags, const void *caller)
{
    (void)task, (void)flags, (void)caller;
    if (parallel->pointer)
        team_end(parallel->pointer);
}

static void on_implicit_task(int endpoint, Data *parallel, Data *task, unsigned size, unsigned number,
                             int flags)
{
    if (endpoint != SCOPE_BEGIN)
        return;
    task->value = IS_IMPLICIT;
    if (!(flags & TASK_INITIAL) && parallel && parallel->pointer)
        team_enter(parallel->pointer, number, size);
}

// Before OpenMP 5.1, the barrier at the end of a region differs from that of a loop only by where it comes
// from.
static bool ends_region(int kind, const Data *parallel, const void *caller)
{
    const Team *team = parallel ? parallel->pointer : NULL;
    return kind == SYNC_END_OF_PARALLEL ||
           (kind == SYNC_IMPLICIT && (!caller || (team && team->caller == (uintptr_t)caller)));
}

static void on_wait(int kind, int endpoint, Data *parallel, Data *task, const void *caller)
{
    (void)task;
    Thread *thread = thread_in_team();
    if (!thread || kind == SYNC_REDUCTION || thread->current->key.what == WHAT_OMP_JOIN)
        return;
    if (endpoint != SCOPE_BEGIN)
        thread_switch(thread, thread->place.work, ticks());
    else if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP)
        team_switch(thread, WHAT_OMP_TASK_WAIT, (uintptr_t)caller, ticks());
    else if (ends_region(kind, parallel, caller))
        team_join();
    else
        team_switch(thread, WHAT_OMP_BARRIER, (uintptr_t)caller, ticks());
}

static void on_task_schedule(Data *prior, int status, Data *next)
{
    (void)status;
    Thread *thread = next ? thread_in_team() : NULL;
    if (!thread)
        return;
    if (prior)
        prior->value = (prior->value & IS_IMPLICIT) | (uintptr_t)thread->current;
    What what = next->value & IS_IMPLICIT ? WHAT_OMP_WORK : WHAT_OMP_TASK;
    Tally *work = thread->place.work =
        tally_of(thread, (TallyKey){ 0, thread->place.region, what, thread->place.member });
    tally_add(&work->count, !next->value);
    // An untied task may have been another thread's.
    Tally *resumed = (Tally *)(next->value & ~(uint64_t)IS_IMPLICIT);
    resumed = resumed && resumed->lane == work->lane ? resumed : work;
    if (resumed != thread->current)
        thread_switch(thread, resumed, ticks());
}

// Locks are left to gomp.c: here a try that fails looks like a wait that never ends.
static Thread *thread_waiting_for(int kind)
{
    return kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED ? thread_in_team() : NULL;
}

static void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t mutex,
                             const void *caller)
{
    (void)hint, (void)implementation, (void)mutex;
    Thread *thread = thread_waiting_for(kind);
    if (thread)
        team_switch(thread, kind == MUTEX_CRITICAL ? WHAT_OMP_CRITICAL : WHAT_OMP_ORDERED, (uintptr_t)caller,
                    ticks());
}

static void on_mutex_acquired(int kind)
{
    Thread *thread = thread_waiting_for(kind);
    if (thread)
        thread_switch(thread, thread->place.work, ticks());
}

static int initialise(void *(*look_up)(const char *name), int device, Data *data)
{
    (void)device, (void)data;
    int (*set_callback)(int event, void *callback) = look_up("ompt_set_callback");
    if (!set_callback)
        return false;
    set_callback(ON_PARALLEL_BEGIN, on_parallel_begin);
    set_callback(ON_PARALLEL_END, on_parallel_end);
    set_callback(ON_IMPLICIT_TASK, on_implicit_task);
    set_callback(ON_WAIT, on_wait);
    set_callback(ON_TASK_SCHEDULE, on_task_schedule);
    set_callback(ON_MUTEX_ACQUIRE, on_mutex_acquire);
    set_callback(ON_MUTEX_ACQUIRED, on_mutex_acquired);
    return true;
}

static void finalise(void)
{
}

typedef struct {
    void *initialise, *finalise;
    Data data;
} Tool;

// A runtime has room for one tool.
EXPORTED Tool *ompt_start_tool(unsigned version, const char *runtime);
Tool *ompt_start_tool(unsigned version, const char *runtime)
{
    static Tool tool = { initialise, finalise };
    (void)version, (void)runtime;
    if (!library_start() || !measured.measures_openmp)
        return NULL;
    const char *others = getenv("OMP_TOOL_LIBRARIES");
    if (!others || !*others)
        return &tool;
    process_fall_short(SHORT_OF_OPENMP_TOOL);
    return NULL;
}
