// Uses locks in ways that a wrapper could get wrong, and prints what comes of each.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define SHOW(call)                                            \
    do {                                                      \
        errno = EXDEV;                                        \
        long result = (call);                                 \
        printf("%s = %ld, errno %d\n", #call, result, errno); \
    } while (0)

static const struct timespec past = { 1, 0 }, invalid = { 1, -1 };

static void *in_thread(void *(*routine)(void *), void *argument, long cancel_after_us)
{
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, routine, argument);
    if (cancel_after_us && usleep(cancel_after_us) == 0)
        pthread_cancel(thread);
    pthread_join(thread, &result);
    return result;
}

static pthread_mutex_t *new_mutex(int type, int robustness, int protocol)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, type);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutex_t *mutex =
        mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutex_init(mutex, &attributes);
    return mutex;
}

static void *lock_and_leave(void *mutex)
{
    return (void *)(long)pthread_mutex_lock(mutex);
}

static void *time_out(void *mutex)
{
    SHOW(pthread_mutex_trylock(mutex));
    SHOW(pthread_mutex_timedlock(mutex, &past));
    SHOW(pthread_mutex_timedlock(mutex, &invalid));
    SHOW(pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &past));
    SHOW(pthread_mutex_unlock(mutex));
    return NULL;
}

static void mutexes(int protocol)
{
    pthread_mutex_t *checked = new_mutex(PTHREAD_MUTEX_ERRORCHECK, PTHREAD_MUTEX_STALLED, protocol);
    SHOW(pthread_mutex_clocklock(checked, CLOCK_PROCESS_CPUTIME_ID, &past));
    SHOW(pthread_mutex_timedlock(checked, &invalid));
    SHOW(pthread_mutex_lock(checked));
    in_thread(time_out, checked, 0);
    SHOW(pthread_mutex_destroy(checked));
    SHOW(pthread_mutex_unlock(checked));
    SHOW(pthread_mutex_unlock(checked));

    pthread_mutex_t *recursive = new_mutex(PTHREAD_MUTEX_RECURSIVE, PTHREAD_MUTEX_ROBUST, protocol);
    SHOW(pthread_mutex_lock(recursive) + pthread_mutex_lock(recursive));
    in_thread(time_out, recursive, 0);
    for (int i = 0; i < 3; i++)
        SHOW(pthread_mutex_unlock(recursive));

    pthread_mutex_t *robust = new_mutex(PTHREAD_MUTEX_NORMAL, PTHREAD_MUTEX_ROBUST, protocol);
    in_thread(lock_and_leave, robust, 0);
    SHOW(pthread_mutex_lock(robust));
    SHOW(pthread_mutex_consistent(robust));
    SHOW(pthread_mutex_unlock(robust));
    if (fork() == 0)
        _exit(pthread_mutex_lock(robust));
    wait(NULL);
    SHOW(pthread_mutex_lock(robust));
    SHOW(pthread_mutex_unlock(robust));
    SHOW(pthread_mutex_lock(robust));
    SHOW(pthread_mutex_timedlock(robust, &past));
}

static void others(void)
{
    static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
    SHOW(pthread_rwlock_timedrdlock(&shared, &invalid));
    SHOW(pthread_rwlock_clockwrlock(&shared, CLOCK_BOOTTIME, &past));
    SHOW(pthread_rwlock_rdlock(&shared));
    SHOW(pthread_rwlock_timedwrlock(&shared, &past));
    SHOW(pthread_rwlock_unlock(&shared));
    SHOW(pthread_rwlock_wrlock(&shared));
    SHOW(pthread_rwlock_rdlock(&shared));
    SHOW(pthread_rwlock_wrlock(&shared));

    sem_t count;
    sem_init(&count, 0, 1);
    SHOW(sem_timedwait(&count, &invalid));
    SHOW(sem_wait(&count));
    SHOW(sem_timedwait(&count, &past));
    SHOW(sem_clockwait(&count, CLOCK_MONOTONIC, &past));

    mtx_t mutex;
    cnd_t condition;
    SHOW(mtx_init(&mutex, mtx_timed) + cnd_init(&condition));
    SHOW(mtx_lock(&mutex));
    SHOW(mtx_timedlock(&mutex, &past));
    SHOW(cnd_timedwait(&condition, &mutex, &past));

    pthread_barrier_t alone;
    pthread_barrier_init(&alone, NULL, 1);
    SHOW(pthread_barrier_wait(&alone));
    SHOW(nanosleep(&invalid, NULL));
    SHOW(clock_nanosleep(CLOCK_MONOTONIC, 0, &invalid, NULL));
    SHOW(syscall(SYS_futex, &(int){ 0 }, FUTEX_WAIT, 1, NULL));
    SHOW(syscall(SYS_futex, NULL, FUTEX_WAIT, 1, NULL));
    SHOW(syscall(SYS_close, -1));
}

pthread_mutex_t guard = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
pthread_cond_t never = PTHREAD_COND_INITIALIZER;
sem_t abandoned;

static void show_unlock(void *mutex)
{
    SHOW(pthread_mutex_unlock(mutex));
}

static void *await_never(void *unused)
{
    pthread_mutex_lock(&guard);
    pthread_cleanup_push(show_unlock, &guard);
    pthread_cond_wait(&never, &guard);
    pthread_cleanup_pop(0);
    return unused;
}

static void *take_while_cancelled(void *count)
{
    pthread_cancel(pthread_self());
    sem_wait(count);
    return NULL;
}

static sigjmp_buf escape;

static void jump(int number)
{
    siglongjmp(escape, number);
}

static void ways_out(void)
{
    SHOW(in_thread(await_never, NULL, 30000) == PTHREAD_CANCELED);
    sem_t count;
    sem_init(&count, 0, 1);
    SHOW(in_thread(take_while_cancelled, &count, 0) == PTHREAD_CANCELED);
    SHOW(sem_trywait(&count));

    sem_init(&abandoned, 0, 0);
    signal(SIGALRM, jump);
    if (sigsetjmp(escape, 1) == 0 &&
        setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 30000 }, NULL) == 0)
        sem_wait(&abandoned);
}

// A program from before glibc 2.3.2 has condition variables of another layout.
#ifdef __x86_64__
int old_init(pthread_cond_t *condition, const pthread_condattr_t *attributes);
int old_wait(pthread_cond_t *condition, pthread_mutex_t *mutex);
int old_signal(pthread_cond_t *condition);
__asm__(".symver old_init, pthread_cond_init@GLIBC_2.2.5\n"
        ".symver old_wait, pthread_cond_wait@GLIBC_2.2.5\n"
        ".symver old_signal, pthread_cond_signal@GLIBC_2.2.5");
#else
#define old_init pthread_cond_init
#define old_wait pthread_cond_wait
#define old_signal pthread_cond_signal
#endif

pthread_cond_t ancient;

static void *signal_ancient(void *unused)
{
    pthread_mutex_lock(&guard);
    old_signal(&ancient);
    pthread_mutex_unlock(&guard);
    return unused;
}

static void versions(void)
{
    pthread_t thread;
    SHOW(old_init(&ancient, NULL));
    pthread_mutex_lock(&guard);
    pthread_create(&thread, NULL, signal_ancient, NULL);
    SHOW(old_wait(&ancient, &guard));
    SHOW(pthread_cond_timedwait(&never, &guard, &invalid));
    pthread_join(thread, NULL);
}

int main(void)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    mutexes(PTHREAD_PRIO_NONE);
    mutexes(PTHREAD_PRIO_INHERIT);
    others();
    versions();
    pthread_mutex_unlock(&guard);
    ways_out();
    SHOW(getenv("LD_PRELOAD") != NULL);
    // No wait of those above must count this time.
    select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 500000 });
    return 3;
}
