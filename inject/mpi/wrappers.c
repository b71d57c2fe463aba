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
    _Atomic bool is_ready;
    uint8_t places['z' + 1];
} Function;

#define X(name, fortran, kind, rule, roles) [WHAT_##name] = { rule_##rule, roles },
static Function functions[CALL_COUNT] = { MPI_CALLS(X) };
#undef X

typedef struct {
    void *_Atomic hidden;
    const char *name;
    What what;
    bool has_large_counts;
} Wrapper;

static __thread uintptr_t fortran_caller;

static void prepare(Function *function)
{
    static SpinLock lock;
    spin_lock(&lock);
    if (!function->is_ready) {
        memset(function->places, NO_ARGUMENT, sizeof function->places);
        for (uint8_t place = 0; function->roles[place]; place++)
            function->places[(int)function->roles[place]] = place;
        function->is_ready = true;
    }
    spin_unlock(&lock);
}

// A program may take the wrapper for a sign that its library has the function.
__attribute__((noinline)) static void *find_hidden(Wrapper *wrapper, uintptr_t caller)
{
    prepare(&functions[wrapper->what]);
    void *hidden = lookup_function(wrapper->name, caller);
    hidden = hidden ? hidden : (void *)abi_fail;
    wrapper->hidden = hidden;
    return hidden;
}

static inline void *hidden_by(Wrapper *wrapper, uintptr_t caller)
{
    void *hidden = ACQUIRE(wrapper->hidden);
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

__attribute__((noinline)) static int measure(Call *call, Wrapper *wrapper, uintptr_t caller)
{
    call->function = hidden_by(wrapper, caller);
    Thread *thread = call->thread = enter(wrapper->what, caller, (uintptr_t)call);
    // The other ranks wait for this one, even if its collection has ended. A rank's child is none.
    if (!thread && wrapper->what == WHAT_Finalize && abi.is_running)
        job_ending();
    // An error handler may abort from within another call.
    if (!thread)
        return wrapper->what == WHAT_Abort && abi.is_running ? rule_abort(call) : call_run(call);
    const Function *function = &functions[wrapper->what];
    call->arguments[NO_ARGUMENT] = 0;
    call->places = function->places;
    call->has_large_counts = wrapper->has_large_counts;
    call->tally = thread->current;
    int result = function->rule(call);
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
        static Wrapper wrapper = { NULL, #symbol, what, has_large_counts };                              \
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

static __thread Wrapper *fortran_wrapper;

// A binding may answer by itself, as Open MPI's does for MPI_Waitall with no requests.
__attribute__((noinline)) static long call_binding(FORTRAN_PARAMETERS)
{
    Wrapper *wrapper = fortran_wrapper;
    uintptr_t caller = fortran_caller;
    long result = ((FortranFunction *)hidden_by(wrapper, caller))(FORTRAN_ARGUMENTS);
    Thread *thread =
        fortran_caller && abi.is_running ? enter(wrapper->what, caller, (uintptr_t)&caller) : NULL;
    if (thread)
        leave(thread);
    fortran_caller = 0;
    return result;
}

#define WRAP_FORTRAN(symbol, what)                                         \
    EXPORTED FortranFunction symbol;                                       \
    long symbol(FORTRAN_PARAMETERS)                                        \
    {                                                                      \
        static Wrapper wrapper = { NULL, #symbol, what };                  \
        fortran_wrapper = &wrapper;                                        \
        fortran_caller = fortran_caller ? fortran_caller : RETURN_ADDRESS; \
        return call_binding(FORTRAN_ARGUMENTS);                            \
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
