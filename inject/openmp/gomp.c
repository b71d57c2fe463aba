// GCC's runtime has no interface for tools, so the library stands in front of the functions that compiled
// code calls. LLVM's runtime has these too: calls to that are passed on, and ompt.c sees all but locks.
#include "inject/mpi/lookup.h"
#include "inject/openmp/teams.h"

#define PARALLEL_FUNCTIONS(X)                  \
    X(GOMP_parallel)                           \
    X(GOMP_parallel_reductions)                \
    X(GOMP_parallel_sections)                  \
    X(GOMP_parallel_loop_static)               \
    X(GOMP_parallel_loop_dynamic)              \
    X(GOMP_parallel_loop_guided)               \
    X(GOMP_parallel_loop_runtime)              \
    X(GOMP_parallel_loop_nonmonotonic_dynamic) \
    X(GOMP_parallel_loop_nonmonotonic_guided)  \
    X(GOMP_parallel_loop_nonmonotonic_runtime) \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define WAITING_FUNCTIONS(X)                  \
    X(GOMP_barrier, OMP_BARRIER)              \
    X(GOMP_barrier_cancel, OMP_BARRIER)       \
    X(GOMP_loop_end, OMP_BARRIER)             \
    X(GOMP_loop_end_cancel, OMP_BARRIER)      \
    X(GOMP_sections_end, OMP_BARRIER)         \
    X(GOMP_sections_end_cancel, OMP_BARRIER)  \
    X(GOMP_single_copy_start, OMP_BARRIER)    \
    X(GOMP_single_copy_end, OMP_BARRIER)      \
    X(GOMP_taskwait, OMP_TASK_WAIT)           \
    X(GOMP_taskwait_depend, OMP_TASK_WAIT)    \
    X(GOMP_taskgroup_end, OMP_TASK_WAIT)      \
    X(GOMP_critical_start, OMP_CRITICAL)      \
    X(GOMP_critical_name_start, OMP_CRITICAL) \
    X(GOMP_ordered_start, OMP_ORDERED)        \
    X(omp_set_lock, OMP_LOCK)                 \
    X(omp_set_lock_, OMP_LOCK)                \
    X(omp_set_nest_lock, OMP_LOCK)            \
    X(omp_set_nest_lock_, OMP_LOCK)

#define TASK_FUNCTIONS(X) X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull)

#define ALL_FUNCTIONS(X) \
    PARALLEL_FUNCTIONS(X) WAITING_FUNCTIONS(X) TASK_FUNCTIONS(X) X(omp_get_thread_num) X(omp_get_num_threads)

#define X(name, ...) IS_##name,
enum { ALL_FUNCTIONS(X) FUNCTION_COUNT };
#undef X

// Python's packages each bring a copy of their own, and a caller must reach its own.
typedef struct {
    Extent callers;
    bool is_llvm;
    void *functions[FUNCTION_COUNT];
    _Atomic bool is_ready;
} Runtime;

enum { RUNTIMES_MAX = 256 };

static Runtime runtimes[RUNTIMES_MAX];
static _Atomic uint32_t runtimes_used;
static __thread const Runtime *last_runtime;

static bool serves(const Runtime *runtime, uintptr_t caller)
{
    return caller >= runtime->callers.low && caller < runtime->callers.high;
}

static void fill(Runtime *runtime, uintptr_t caller)
{
#define X(name, ...) #name,
    static const char *const names[] = { ALL_FUNCTIONS(X) };
#undef X
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        runtime->functions[i] = lookup_function(names[i], caller);
    runtime->is_llvm = lookup_beside("__kmpc_fork_call", (uintptr_t)runtime->functions[IS_GOMP_barrier]);
    // One that is loaded before any has been opened privately is that of all.
    bool serves_all = runtime == runtimes && lookup_global_function("GOMP_barrier");
    runtime->callers = serves_all ? (Extent){ 0, UINTPTR_MAX } : lookup_extent(caller);
    runtime->is_ready = true;
}

__attribute__((noinline)) static const Runtime *find_runtime(uintptr_t caller)
{
    for (uint32_t i = 0; i < runtimes_used; i++)
        if (runtimes[i].is_ready && serves(&runtimes[i], caller))
            return &runtimes[i];
    // A jump from a region or a task returns to this library or to the runtime.
    if (last_runtime && (lookup_is_own(caller) || !lookup_extent(caller).high))
        return last_runtime;
    uint32_t number = process_take(&runtimes_used, 1, RUNTIMES_MAX);
    if (number == UINT32_MAX)
        return last_runtime ? last_runtime : runtimes;
    fill(&runtimes[number], caller);
    return &runtimes[number];
}

static inline const Runtime *runtime_of(uintptr_t caller)
{
    const Runtime *runtime = last_runtime;
    return LIKELY(runtime && serves(runtime, caller)) ? runtime : (last_runtime = find_runtime(caller));
}

typedef void Body(void *data);

typedef struct {
    void *reductions; // GOMP_parallel_reductions() reads the first word of its data
    Body *body;
    void *data;
    Team *team;
    const Runtime *runtime;
} Share;

static void run_share(void *pointer)
{
    const Share *share = pointer;
    const Runtime *runtime = last_runtime = share->runtime;
    int (*number)(void) = runtime->functions[IS_omp_get_thread_num];
    int (*size)(void) = runtime->functions[IS_omp_get_num_threads];
    bool has_entered = team_enter(share->team, (uint32_t)number(), (uint32_t)size());
    share->body(share->data);
    if (has_entered)
        team_join();
}

// The most that any of them takes.
#define PARALLEL_PARAMETERS Body *body, void *data, long c, long d, long e, long f, long g, long h
typedef long ParallelFunction(PARALLEL_PARAMETERS);

__attribute__((noinline)) static long run_team(PARALLEL_PARAMETERS, int which)
{
    const Runtime *runtime = last_runtime;
    ParallelFunction *hidden = runtime->functions[which];
    Share share = { which == IS_GOMP_parallel_reductions ? *(void **)data : NULL, body, data,
                    team_begin((uintptr_t)body + 1), runtime };
    if (!share.team)
        return hidden(body, data, c, d, e, f, g, h);
    long result = hidden(run_share, &share, c, d, e, f, g, h);
    team_end(share.team);
    return result;
}

// The region goes by its body, whose first line is that of the directive.
#define X(name)                                                                                       \
    EXPORTED ParallelFunction name;                                                                   \
    long name(PARALLEL_PARAMETERS)                                                                    \
    {                                                                                                 \
        const Runtime *runtime = runtime_of((uintptr_t)body);                                         \
        coming_region = runtime->is_llvm ? (uintptr_t)body + 1 : 0;                                   \
        if (runtime->is_llvm)                                                                         \
            return ((ParallelFunction *)runtime->functions[IS_##name])(body, data, c, d, e, f, g, h); \
        return run_team(body, data, c, d, e, f, g, h, IS_##name);                                     \
    }
PARALLEL_FUNCTIONS(X)
#undef X

typedef long WaitingFunction(long argument);

static long wait_in(long argument, int which, What what, uintptr_t caller)
{
    const Runtime *runtime = runtime_of(caller);
    WaitingFunction *hidden = runtime->functions[which];
    Thread *thread = runtime->is_llvm && what != WHAT_OMP_LOCK ? NULL : thread_in_team();
    if (!thread)
        return hidden(argument);
    Tally *before = thread->current;
    team_switch(thread, what, caller, ticks());
    long result = hidden(argument);
    thread_switch(thread, before, ticks());
    return result;
}

#define X(name, what)                                                     \
    EXPORTED WaitingFunction name;                                        \
    long name(long argument)                                              \
    {                                                                     \
        return wait_in(argument, IS_##name, WHAT_##what, RETURN_ADDRESS); \
    }
WAITING_FUNCTIONS(X)
#undef X

// A thread that runs a task at a barrier is at work. The runtime copies a task's data, so there is no place
// in that for its body: each body gets one of these functions to stand for it.
enum { TASK_BODIES_MAX = 512 };

static Body *_Atomic task_bodies[TASK_BODIES_MAX];

__attribute__((noinline)) static void run_task(void *data, size_t number)
{
    Thread *thread = thread_in_team();
    Tally *before = thread ? thread->current : NULL;
    bool is_change = before && before->key.what != WHAT_OMP_TASK;
    if (is_change)
        team_switch(thread, WHAT_OMP_TASK, 0, ticks());
    else if (before)
        tally_add(&before->count, 1);
    LOAD(task_bodies[number])(data);
    if (is_change)
        thread_switch(thread, before, ticks());
}

// They are numbered in octal.
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
// clang-format off
#define STAND_INS(X) \
    SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
    SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
// clang-format on

#define X(number)                             \
    static void run_task_##number(void *data) \
    {                                         \
        run_task(data, number);               \
    }
STAND_INS(X)
#undef X

static Body *stand_in_for(Body *body)
{
#define X(number) run_task_##number,
    static Body *const stand_ins[TASK_BODIES_MAX] = { STAND_INS(X) };
#undef X
    for (size_t tries = 0, at = hash_mix(0, (uintptr_t)body); tries < TASK_BODIES_MAX; tries++, at++) {
        Body *found = ACQUIRE(task_bodies[at % TASK_BODIES_MAX]);
        if (found == body ||
            (!found && (atomic_compare_exchange_strong(&task_bodies[at % TASK_BODIES_MAX], &found, body) ||
                        found == body)))
            return stand_ins[at % TASK_BODIES_MAX];
    }
    process_fall_short(SHORT_OF_TASKS);
    return body;
}

#define TASK_PARAMETERS \
    Body *body, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
typedef void TaskFunction(TASK_PARAMETERS);

// A task loop ends with a wait for its tasks, unless its flags say that it has no group.
enum { NO_GROUP = 1 << 11 };

__attribute__((noinline)) static void run_task_loop(TASK_PARAMETERS, TaskFunction *hidden, uintptr_t caller)
{
    Thread *thread = this_thread;
    Tally *before = thread->current;
    team_switch(thread, WHAT_OMP_TASK_WAIT, caller, ticks());
    hidden(body, b, c, d, e, f, g, h, i, j, k);
    thread_switch(thread, before, ticks());
}

#define X(name)                                                                        \
    EXPORTED TaskFunction name;                                                        \
    void name(TASK_PARAMETERS)                                                         \
    {                                                                                  \
        const Runtime *runtime = runtime_of((uintptr_t)body);                          \
        TaskFunction *hidden = runtime->functions[IS_##name];                          \
        bool is_measured = !runtime->is_llvm && thread_in_team();                      \
        body = is_measured ? stand_in_for(body) : body;                                \
        if (is_measured && IS_##name != IS_GOMP_task && !(f & NO_GROUP))               \
            run_task_loop(body, b, c, d, e, f, g, h, i, j, k, hidden, RETURN_ADDRESS); \
        else                                                                           \
            hidden(body, b, c, d, e, f, g, h, i, j, k);                                \
    }
TASK_FUNCTIONS(X)
