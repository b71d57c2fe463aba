// What stands in front of the C library's functions. A lock is tried first, and only if that fails is the
// function that the program asked for called, and timed.
#include "inject/locks/futex.h"
#include "inject/locks/locks.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

// Any function that takes a lock's address, and up to two more arguments.
typedef int LockFunction(void *lock, long b, long c);

#define REAL(name) ((LockFunction *)NEXT_NAMED(#name, NULL))
#define EXPORT(name)                                  \
    EXPORTED LockFunction wrap_##name __asm__(#name); \
    int wrap_##name(void *lock, long b, long c)

// Out of line, so that the usual path needs next to no frame.
__attribute__((noinline)) static int wait_for(void *lock, long b, long c, LockFunction *take, Kind kind,
                                              uintptr_t caller)
{
    return (int)wait_in((void *)take, (long[6]){ (long)lock, b, c }, (uintptr_t)lock, kind, caller);
}

INLINE bool is_taken(int result)
{
    return result == 0 || result == EOWNERDEAD;
}

INLINE int note_taken(void *address, Kind kind, int result)
{
    // A recursive mutex is held from its first lock to its last unlock.
    if (!is_taken(result) || (kind == KIND_MUTEX && ((pthread_mutex_t *)address)->__data.__count > 1))
        return result;
    Taking *taking = taking_of((uintptr_t)address);
    *taking = (Taking){ (uintptr_t)address, CALLER };
    Lock *lock = index_find(address);
    if (lock && lock->kind == kind)
        hold_begin(lock, taking);
    return result;
}

__attribute__((noinline)) static int release_marked(void *address, LockFunction *release, Lock *lock)
{
    enum { READER_SHIFT = 3 };
    const pthread_rwlock_t *shared = address;
    if (lock->kind == KIND_MUTEX && ((pthread_mutex_t *)address)->__data.__count > 1)
        return release(address, 0, 0);
    bool goes_on = lock->kind == KIND_READ_WRITE && !shared->__data.__cur_writer &&
                   shared->__data.__readers >> READER_SHIFT > 1;
    Episode hold = hold_end(lock, goes_on || lock->kind == KIND_SEMAPHORE);
    int result = release(address, 0, 0);
    hold_account(lock, hold);
    return result;
}

// With no `release`, the mutex is about to be released by a wait on a condition.
__attribute__((noinline)) static int release_to_woken(void *mutex, LockFunction *release, uintptr_t caller)
{
    if (((pthread_mutex_t *)mutex)->__data.__count > 1)
        return release ? release(mutex, 0, 0) : 0;
    Lock *lock = index_find(mutex);
    Episode hold = lock ? hold_end(lock, false) : (Episode){ 0 };
    lock = woken_note_release((uintptr_t)mutex, lock, &hold, caller);
    int result = release ? release(mutex, 0, 0) : 0;
    if (lock)
        hold_account(lock, hold);
    return result;
}

// glibc refuses these even where the lock is free.
static bool is_clock(long clock)
{
    return (clockid_t)clock == CLOCK_REALTIME || (clockid_t)clock == CLOCK_MONOTONIC;
}

static bool is_time(long time)
{
    return time && (unsigned long)((const struct timespec *)time)->tv_nsec < NS_PER_S;
}

// pthread_mutex_trylock() leaves a robust mutex locked if it is beyond recovery.
INLINE int try_mutex(void *lock)
{
    enum { ROBUST = 16 };
    static const struct timespec past;
    if (__builtin_expect(((pthread_mutex_t *)lock)->__data.__kind & ROBUST, false))
        return NEXT(pthread_mutex_timedlock)(lock, &past);
    return NEXT(pthread_mutex_trylock)(lock);
}

#define TAKE(name, kind, is_valid, attempt)                                                               \
    EXPORT(name)                                                                                          \
    {                                                                                                     \
        if (!(is_valid))                                                                                  \
            return REAL(name)(lock, b, c);                                                                \
        int result = attempt;                                                                             \
        return __builtin_expect(is_taken(result), true) ? note_taken(lock, kind, result)                  \
                                                        : wait_for(lock, b, c, REAL(name), kind, CALLER); \
    }

#define TRY(name, kind)                                        \
    EXPORT(name)                                               \
    {                                                          \
        return note_taken(lock, kind, REAL(name)(lock, b, c)); \
    }

#define WRAP_RELEASE(name, is_mutex)                                                       \
    EXPORT(name)                                                                           \
    {                                                                                      \
        if ((is_mutex) && woken_are_kept_out(lock))                                        \
            return release_to_woken(lock, REAL(name), CALLER);                             \
        Lock *marked = hold_find_marked(lock, is_mutex);                                   \
        return marked ? release_marked(lock, REAL(name), marked) : REAL(name)(lock, b, c); \
    }

#define MAKE(name, guards)                                \
    EXPORT(name)                                          \
    {                                                     \
        index_note_made((uintptr_t)lock, CALLER, guards); \
        return REAL(name)(lock, b, c);                    \
    }

#define DESTROY(name)                               \
    EXPORT(name)                                    \
    {                                               \
        index_note_made((uintptr_t)lock, 0, false); \
        return REAL(name)(lock, b, c);              \
    }

MAKE(pthread_mutex_init, false)
DESTROY(pthread_mutex_destroy)
TAKE(pthread_mutex_lock, KIND_MUTEX, true, try_mutex(lock))
TAKE(pthread_mutex_timedlock, KIND_MUTEX, true, try_mutex(lock))
TAKE(pthread_mutex_clocklock, KIND_MUTEX, is_clock(b), try_mutex(lock))
TRY(pthread_mutex_trylock, KIND_MUTEX)
WRAP_RELEASE(pthread_mutex_unlock, true)

// C11's are the same mutexes, and success is 0 there too.
MAKE(mtx_init, false)
DESTROY(mtx_destroy)
TAKE(mtx_lock, KIND_MUTEX, true, try_mutex(lock))
TAKE(mtx_timedlock, KIND_MUTEX, true, try_mutex(lock))
TRY(mtx_trylock, KIND_MUTEX)
WRAP_RELEASE(mtx_unlock, true)

MAKE(pthread_rwlock_init, false)
DESTROY(pthread_rwlock_destroy)
TAKE(pthread_rwlock_rdlock, KIND_READ_WRITE, true, NEXT(pthread_rwlock_tryrdlock)(lock))
TAKE(pthread_rwlock_timedrdlock, KIND_READ_WRITE, is_time(b), NEXT(pthread_rwlock_tryrdlock)(lock))
TAKE(pthread_rwlock_clockrdlock, KIND_READ_WRITE, is_clock(b) && is_time(c),
     NEXT(pthread_rwlock_tryrdlock)(lock))
TAKE(pthread_rwlock_wrlock, KIND_READ_WRITE, true, NEXT(pthread_rwlock_trywrlock)(lock))
TAKE(pthread_rwlock_timedwrlock, KIND_READ_WRITE, is_time(b), NEXT(pthread_rwlock_trywrlock)(lock))
TAKE(pthread_rwlock_clockwrlock, KIND_READ_WRITE, is_clock(b) && is_time(c),
     NEXT(pthread_rwlock_trywrlock)(lock))
TRY(pthread_rwlock_tryrdlock, KIND_READ_WRITE)
TRY(pthread_rwlock_trywrlock, KIND_READ_WRITE)
WRAP_RELEASE(pthread_rwlock_unlock, false)

MAKE(pthread_spin_init, false)
DESTROY(pthread_spin_destroy)
TAKE(pthread_spin_lock, KIND_SPIN, true, NEXT(pthread_spin_trylock)(lock))
TRY(pthread_spin_trylock, KIND_SPIN)
WRAP_RELEASE(pthread_spin_unlock, false)

// Its place among the semaphores that this thread has taken and not posted, or NULL.
static const void **find_unposted(const void *semaphore)
{
    for (size_t i = 0; i < UNPOSTED_MAX; i++)
        if (this_thread.unposted[i] == semaphore)
            return &this_thread.unposted[i];
    return NULL;
}

static int note_unposted(const void *semaphore, int result)
{
    if (result == 0 && !find_unposted(semaphore)) {
        const void **place = find_unposted(NULL);
        *(place ? place : &this_thread.unposted[random_bits() % UNPOSTED_MAX]) = semaphore;
    }
    return result;
}

static void forget_unposted(const void *semaphore)
{
    const void **place = find_unposted(semaphore);
    if (place)
        *place = NULL;
}

INLINE int take_semaphore(void *lock, long b, long c, LockFunction *take, bool may_cancel)
{
    if (may_cancel)
        pthread_testcancel();
    int before = errno, result = NEXT(sem_trywait)(lock);
    errno = before;
    if (result == 0)
        return note_unposted(lock, result);
    // No thread waits for a lock that it holds. This one counts on another to post, as a producer does.
    if (find_unposted(lock))
        index_note_signals((uintptr_t)lock);
    return note_unposted(lock, wait_for(lock, b, c, take, KIND_SIGNAL, CALLER));
}

#define TAKE_SEMAPHORE(name, is_valid, may_cancel)                                                       \
    EXPORT(name)                                                                                         \
    {                                                                                                    \
        return (is_valid) ? take_semaphore(lock, b, c, REAL(name), may_cancel) : REAL(name)(lock, b, c); \
    }

TAKE_SEMAPHORE(sem_wait, true, true)
TAKE_SEMAPHORE(sem_timedwait, is_time(b), true)
TAKE_SEMAPHORE(sem_clockwait, is_clock(b) && is_time(c), false)

EXPORT(sem_destroy)
{
    forget_unposted(lock);
    index_note_made((uintptr_t)lock, 0, false);
    return REAL(sem_destroy)(lock, b, c);
}

EXPORT(sem_init)
{
    forget_unposted(lock);
    index_note_made((uintptr_t)lock, CALLER, (unsigned)c > 0);
    return REAL(sem_init)(lock, b, c);
}

EXPORT(sem_trywait)
{
    return note_unposted(lock, REAL(sem_trywait)(lock, b, c));
}

EXPORT(sem_post)
{
    forget_unposted(lock);
    Lock *marked = hold_find_marked(lock, false);
    return marked ? release_marked(lock, REAL(sem_post), marked) : REAL(sem_post)(lock, b, c);
}

MAKE(pthread_barrier_init, false)
DESTROY(pthread_barrier_destroy)
EXPORT(pthread_barrier_wait)
{
    return wait_for(lock, b, c, REAL(pthread_barrier_wait), KIND_BARRIER, CALLER);
}

// The mutex is not held meanwhile.
INLINE long wait_on_condition(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    Lock *mutex = hold_find_marked((void *)b, true);
    if (woken_are_kept_out((void *)b))
        release_to_woken((void *)b, NULL, CALLER);
    else if (mutex)
        hold_account(mutex, hold_end(mutex, false));
    long result = woken_wait_in(function, (long[]){ a, b, c, d, e, f }, CALLER);
    note_taken((void *)b, KIND_MUTEX, 0);
    return result;
}

INLINE long wake_one(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    woken_note_signal((void *)a, false);
    return function(a, b, c, d, e, f);
}

INLINE long wake_all(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    woken_note_signal((void *)a, true);
    return function(a, b, c, d, e, f);
}

INLINE long make_condition(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    index_note_made((uintptr_t)a, CALLER, false);
    return function(a, b, c, d, e, f);
}

INLINE long destroy_condition(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    index_note_made((uintptr_t)a, 0, false);
    return function(a, b, c, d, e, f);
}

// On x86-64, glibc has two kinds of condition variable under the same names. A caller must get the kind that
// it was linked to, or its waits and its signals would not agree.
#ifdef __x86_64__
#define WRAP_VERSION(around, name, age, binding, version)                         \
    EXPORTED AnyFunction versioned_##age##_##name;                                \
    __asm__(".symver versioned_" #age "_" #name ", " #name binding version);      \
    long versioned_##age##_##name(long a, long b, long c, long d, long e, long f) \
    {                                                                             \
        return around(NEXT_NAMED(#name, version), a, b, c, d, e, f);              \
    }
#define WRAP_VERSIONS(around, name)                     \
    WRAP_VERSION(around, name, old, "@", "GLIBC_2.2.5") \
    WRAP_VERSION(around, name, new, "@@", "GLIBC_2.3.2")
#else
#define WRAP_VERSIONS WRAP_WITH
#endif

WRAP_VERSIONS(make_condition, pthread_cond_init)
WRAP_VERSIONS(destroy_condition, pthread_cond_destroy)
WRAP_VERSIONS(wait_on_condition, pthread_cond_wait)
WRAP_VERSIONS(wait_on_condition, pthread_cond_timedwait)
WRAP_WITH(wait_on_condition, pthread_cond_clockwait)
WRAP_VERSIONS(wake_one, pthread_cond_signal)
WRAP_VERSIONS(wake_all, pthread_cond_broadcast)
WRAP_WITH(wake_one, cnd_signal)
WRAP_WITH(wake_all, cnd_broadcast)
WRAP_WITH(make_condition, cnd_init)
WRAP_WITH(destroy_condition, cnd_destroy)
WRAP_WITH(wait_on_condition, cnd_wait)
WRAP_WITH(wait_on_condition, cnd_timedwait)

INLINE long sleep_in(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    return wait_in(function, (long[]){ a, b, c, d, e, f }, key_of_place(CALLER), KIND_SLEEP, CALLER);
}

WRAP_WITH(sleep_in, sleep)
WRAP_WITH(sleep_in, usleep)
WRAP_WITH(sleep_in, nanosleep)
WRAP_WITH(sleep_in, clock_nanosleep)
WRAP_WITH(sleep_in, thrd_sleep)

// Rust's locks, C++'s futures and others are built on this.
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    guard_system_call(number, a, b, c);
    FutexDeed deed = futex_deed(number, (uint64_t)b, (uint64_t)c);
    Lock *lock = deed == FUTEX_WAKES ? hold_find_marked((void *)a, false) : NULL;
    if (!lock && deed < FUTEX_WAITS)
        return NEXT(syscall)(number, a, b, c, d, e, f);

    Episode hold = lock ? hold_end(lock, false) : (Episode){ 0 };
    if (deed != FUTEX_WAKES)
        lock = wait_begin(deed == FUTEX_WAITS_FOR_ANY ? key_of_place(CALLER) : (uintptr_t)a, KIND_FUTEX,
                          CALLER, stack_mark());
    if (lock && deed == FUTEX_WAITS_AS_MUTEX)
        lock->mutex_waits++;
    long result = NEXT(syscall)(number, a, b, c, d, e, f);
    if (deed == FUTEX_WAKES)
        hold_account(lock, hold);
    else
        wait_end(result >= 0 || errno == EAGAIN ? WAIT_SUCCEEDED : WAIT_GAVE_UP);
    return result;
}
