// Stands in front of every function in calls.h.
//
// Fortran's bindings call the C functions, by either of their names, with all arguments put into C's terms.
// So a call is measured in C alone, by the outermost wrapper, and one for Fortran only says where it came
// from.
#include "inject/mpi/job.h"
#include "inject/mpi/lookup.h"
#include "inject/mpi/rules.h"

#include <string.h>

typedef struct {
    Rule *rule;
    const char *roles;
} Function;

#define X(name, fortran, kind, rule, roles) [WHAT_##name] = { rule_##rule, roles },
static const Function functions[CALL_COUNT] = { MPI_CALLS(X) };
#undef X

// Every process loads this library, and pays for each page that has a pointer to relocate. So this has none,
// and what changes is apart, in pages that are made when they are first used.
typedef struct {
    uint16_t number;
    What what;
    bool has_large_counts;
    char name[];
} Wrapper;

enum { WRAPPERS_PER_CALL = 7 };
static void *_Atomic hidden_functions[WRAPPERS_PER_CALL * CALL_COUNT];
static uint8_t places[CALL_COUNT]['z' + 1]; // by role: the number of the argument

static __thread uintptr_t fortran_caller;

static void find_places(What what)
{
    static SpinLock lock;
    static bool are_found[CALL_COUNT];
    spin_lock(&lock);
    if (!are_found[what]) {
        const char *roles = functions[what].roles;
        memset(places[what], NO_ARGUMENT, sizeof places[what]);
        for (uint8_t place = 0; roles[place]; place++)
            places[what][(int)roles[place]] = place;
        are_found[what] = true;
    }
    spin_unlock(&lock);
}

// A program may take the wrapper for a sign that its library has the function.
__attribute__((noinline)) static void *find_hidden(const Wrapper *wrapper, uintptr_t caller)
{
    find_places(wrapper->what);
    void *hidden = lookup_function(wrapper->name, caller);
    hidden = hidden ? hidden : (void *)abi_fail;
    hidden_functions[wrapper->number] = hidden;
    return hidden;
}

static inline void *hidden_by(const Wrapper *wrapper, uintptr_t caller)
{
    void *hidden = ACQUIRE(hidden_functions[wrapper->number]);
    return LIKELY(hidden) ? hidden : find_hidden(wrapper, caller);
}

__attribute__((noinline)) static bool may_start(What what, uintptr_t caller)
{
    if (!library_start())
        return false;
    if (functions[what].rule != rule_init) {
        // A child of a rank is none, and what MPI_Init calls is part of it.
        if (!abi.code)
            process_fall_short(SHORT_OF_INIT);
        return false;
    }
    void *code = lookup_function("PMPI_Init", caller);
    if (abi_learn(code ? (uintptr_t)code : caller))
        return true;
    process_fall_short(SHORT_OF_ABI);
    return false;
}

// NULL if the call is not to be measured. One whose error handler jumped out of it is ended here.
static inline Thread *enter(What what, uintptr_t caller, uintptr_t frame)
{
    Thread *thread = this_thread;
    if (thread && frame < thread->mpi_frame)
        return NULL;
    if ((UNLIKELY(!abi.is_running) && !may_start(what, caller)) || !(thread = thread_get()))
        return NULL;
    if (LIKELY(!thread->mpi_frame)) {
        thread_settle(thread);
        thread->before_mpi = thread->current;
    }
    thread->mpi_frame = frame;
    if (UNLIKELY(fortran_caller)) {
        caller = fortran_caller;
        fortran_caller = 0;
    }
    // The last call of a parallel region may be a jump.
    if (UNLIKELY(thread->place.region) && lookup_is_own(caller))
        caller = thread->place.region;
    Tally *tally = activity_begin(thread, what, caller, UNLIKELY(measured.call_stacks) ? stack_hash() : 0);
    thread_switch(thread, tally, ticks());
    return thread;
}

static inline void leave(Thread *thread)
{
    thread_switch(thread, thread->before_mpi, ticks());
    thread->mpi_frame = 0;
}

__attribute__((noinline)) static int measure(Call *call, const Wrapper *wrapper, uintptr_t caller)
{
    call->function = hidden_by(wrapper, caller);
    Thread *thread = call->thread = enter(wrapper->what, caller, (uintptr_t)call);
    // The other ranks wait for this one, even if its collection has ended. A rank's child is none.
    if (!thread && wrapper->what == WHAT_Finalize && abi.is_running)
        job_ending();
    // An error handler may abort from within another call.
    if (!thread)
        return wrapper->what == WHAT_Abort && abi.is_running ? rule_abort(call) : call_run(call);
    call->arguments[NO_ARGUMENT] = 0;
    call->places = places[wrapper->what];
    call->has_large_counts = wrapper->has_large_counts;
    call->tally = thread->current;
    int result = functions[wrapper->what].rule(call);
    leave(thread);
    return result;
}

// Only as many arguments are read as the function has.
#define TAKE(roles, place)           \
    if ((place) < sizeof(roles) - 1) \
    call.arguments[place] = a##place

#define WRAP(symbol, what, roles, has_large_counts)                                                      \
    EXPORTED MpiFunction symbol;                                                                         \
    int symbol(long a0, long a1, long a2, long a3, long a4, long a5, long a6, long a7, long a8, long a9, \
               long a10, long a11, long a12)                                                             \
    {                                                                                                    \
        static const Wrapper wrapper = { __COUNTER__, what, has_large_counts, #symbol };                 \
        Call call;                                                                                       \
        TAKE(roles, 0);                                                                                  \
        TAKE(roles, 1);                                                                                  \
        TAKE(roles, 2);                                                                                  \
        TAKE(roles, 3);                                                                                  \
        TAKE(roles, 4);                                                                                  \
        TAKE(roles, 5);                                                                                  \
        TAKE(roles, 6);                                                                                  \
        TAKE(roles, 7);                                                                                  \
        TAKE(roles, 8);                                                                                  \
        TAKE(roles, 9);                                                                                  \
        TAKE(roles, 10);                                                                                 \
        TAKE(roles, 11);                                                                                 \
        TAKE(roles, 12);                                                                                 \
        return measure(&call, &wrapper, RETURN_ADDRESS);                                                 \
    }

// Fortran adds a place for the result, and the lengths of texts.
#define FORTRAN_PARAMETERS                                                                                  \
    long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, long m, \
        long n
#define FORTRAN_ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n

typedef long FortranFunction(FORTRAN_PARAMETERS);

static __thread const Wrapper *fortran_wrapper;

// A binding may answer by itself, as Open MPI's does for MPI_Waitall with no requests.
__attribute__((noinline)) static long call_binding(FORTRAN_PARAMETERS)
{
    const Wrapper *wrapper = fortran_wrapper;
    uintptr_t caller = fortran_caller;
    long result = ((FortranFunction *)hidden_by(wrapper, caller))(FORTRAN_ARGUMENTS);
    Thread *thread =
        fortran_caller && abi.is_running ? enter(wrapper->what, caller, (uintptr_t)&caller) : NULL;
    if (thread)
        leave(thread);
    fortran_caller = 0;
    return result;
}

#define WRAP_FORTRAN(symbol, what)                                            \
    EXPORTED FortranFunction symbol;                                          \
    long symbol(FORTRAN_PARAMETERS)                                           \
    {                                                                         \
        static const Wrapper wrapper = { __COUNTER__, what, false, #symbol }; \
        fortran_wrapper = &wrapper;                                           \
        fortran_caller = fortran_caller ? fortran_caller : RETURN_ADDRESS;    \
        return call_binding(FORTRAN_ARGUMENTS);                               \
    }

#define X(name, fortran, kind, rule, roles)         \
    WRAP(MPI_##name, WHAT_##name, roles, false)     \
    WRAP(PMPI_##name, WHAT_##name, roles, false)    \
    WRAP(MPI_##name##_c, WHAT_##name, roles, true)  \
    WRAP(PMPI_##name##_c, WHAT_##name, roles, true) \
    WRAP_FORTRAN(mpi_##fortran##_, WHAT_##name)     \
    WRAP_FORTRAN(mpi_##fortran##_f08_, WHAT_##name) \
    WRAP_FORTRAN(mpi_##fortran##_f08ts_, WHAT_##name)
MPI_CALLS(X)
_Static_assert(__COUNTER__ <= WRAPPERS_PER_CALL * CALL_COUNT, "each wrapper has a hidden function");
