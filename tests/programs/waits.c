// Threads that wait in known ways: waits SCENE [ROUNDS]. Each wait is timed here too, and the sums are
// printed as JSON, by the name that Sonde should give.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

enum { HOLD_US = 5000 };

static long rounds = 8;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        abort();
    return thread;
}

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER, quiet_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t recursive_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, inheriting_lock, queue_lock;
struct {
    char entries[64];
    pthread_mutex_t lock;
} cache;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER, config_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_spinlock_t spin_lock;
pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
pthread_barrier_t all_done;
sem_t pool, arrivals;
mtx_t c11_lock;

typedef int Operation(void *lock);

// One thread holds a lock, and the other asks for it meanwhile.
typedef struct {
    const char *name;
    void *lock;
    Operation *hold, *take, *release;
    double waited_s, held_s, longest_s;
    _Atomic long step;
} Duel;

static void await_step(Duel *duel, long step)
{
    while (duel->step != step)
        sched_yield();
}

OWN_FRAME static void slow_update(Duel *duel)
{
    duel->hold(duel->lock);
    double began_s = now_s();
    await_step(duel, ++duel->step + 1);
    usleep(HOLD_US);
    duel->held_s += now_s() - began_s;
    // The compiler makes this a jump, which takes the function off the stack.
    duel->release(duel->lock);
}

OWN_FRAME static void quick_lookup(Duel *duel)
{
    duel->step++;
    double began_s = now_s();
    duel->take(duel->lock);
    double waited_s = now_s() - began_s;
    duel->release(duel->lock);
    duel->waited_s += waited_s;
    duel->longest_s = waited_s > duel->longest_s ? waited_s : duel->longest_s;
    duel->step++;
}

OWN_FRAME static void *writer(void *duel)
{
    for (long round = 0; round < rounds; round++) {
        await_step(duel, 3 * round);
        slow_update(duel);
    }
    return NULL;
}

OWN_FRAME static void reader(Duel *duel)
{
    pthread_t holder = start(writer, duel);
    for (long round = 0; round < rounds; round++) {
        await_step(duel, 3 * round + 1);
        quick_lookup(duel);
        pthread_mutex_lock(&quiet_lock);
        pthread_mutex_unlock(&quiet_lock);
    }
    pthread_join(holder, NULL);
    printf("{\"lock\": \"%s\", \"wait_s\": %f, \"held_s\": %f, \"longest_s\": %f}\n", duel->name,
           duel->waited_s, duel->held_s, duel->longest_s);
    fflush(stdout);
}

static int lock_twice(void *lock)
{
    pthread_mutex_lock(lock);
    pthread_mutex_lock(lock);
    return pthread_mutex_unlock(lock);
}

static int lock_timed(void *lock)
{
    return pthread_mutex_timedlock(lock, &(struct timespec){ time(NULL) + 1000 });
}

OWN_FRAME static pthread_mutex_t *bucket_new(void)
{
    pthread_mutex_t *lock = malloc(sizeof *lock);
    pthread_mutex_init(lock, NULL);
    return lock;
}

#define DUEL(name, lock, hold, take, release) \
    reader(&(Duel){ name, (void *)(lock), (Operation *)(hold), (Operation *)(take), (Operation *)(release) })
#define MUTEX_DUEL(name, lock) DUEL(name, lock, pthread_mutex_lock, pthread_mutex_lock, pthread_mutex_unlock)

static void one_lock(void)
{
    MUTEX_DUEL("table_lock", &table_lock);
}

static _Atomic int has_work;

OWN_FRAME static void *await_work(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    double began_s = now_s();
    has_work = -1;
    while (has_work != 1)
        pthread_cond_wait(&work_ready, &queue_lock);
    printf("{\"object\": \"work_ready\", \"wait_s\": %f}\n", now_s() - began_s);
    pthread_mutex_unlock(&queue_lock);
    sem_wait(&arrivals);
    pthread_barrier_wait(&all_done);
    return unused;
}

OWN_FRAME static void nap(void)
{
    usleep(6 * HOLD_US);
}

static void idle(void)
{
    sem_init(&arrivals, 0, 0);
    pthread_barrier_init(&all_done, NULL, 2);
    pthread_t thread = start(await_work, NULL);
    while (!has_work)
        sched_yield();
    nap();
    pthread_mutex_lock(&queue_lock);
    has_work = 1;
    pthread_mutex_unlock(&queue_lock);
    pthread_cond_signal(&work_ready);
    nap();
    sem_post(&arrivals);
    nap();
    pthread_barrier_wait(&all_done);
    pthread_join(thread, NULL);
}

static void pooled(void)
{
    sem_init(&pool, 0, 1);
    DUEL("pool", &pool, sem_wait, sem_wait, sem_post);
}

static void all_kinds(void)
{
    pthread_mutexattr_t inheriting;
    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&inheriting_lock, &inheriting);
    pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
    mtx_init(&c11_lock, mtx_plain);
    pthread_mutex_t *made = bucket_new(), *zeroed = calloc(1, sizeof *zeroed);

    one_lock();
    DUEL("cache+0x40", &cache.lock, pthread_mutex_lock, lock_timed, pthread_mutex_unlock);
    DUEL("recursive_lock", &recursive_lock, lock_twice, pthread_mutex_lock, pthread_mutex_unlock);
    MUTEX_DUEL("inheriting_lock", &inheriting_lock);
    MUTEX_DUEL("made in bucket_new", made);
    MUTEX_DUEL("taken in quick_lookup", zeroed);
    DUEL("index_lock", &index_lock, pthread_rwlock_wrlock, pthread_rwlock_rdlock, pthread_rwlock_unlock);
    DUEL("config_lock", &config_lock, pthread_rwlock_rdlock, pthread_rwlock_wrlock, pthread_rwlock_unlock);
    DUEL("spin_lock", &spin_lock, pthread_spin_lock, pthread_spin_lock, pthread_spin_unlock);
    pooled();
    DUEL("c11_lock", &c11_lock, mtx_lock, mtx_lock, mtx_unlock);
    idle();
}

// Each of the kernel's ways to wait, for 20 ms. One that this kernel lacks is not printed.
int plain_word, bitset_word, requeue_word, new_word;

static void futex_operations(void)
{
    enum { WAITV = 449, WAIT = 455, SIZE_32 = 2, WAIT_NS = 20000000 };
    int target = 0;
    for (int way = 0; way < 5; way++) {
        double began_s = now_s(), end_s = began_s + WAIT_NS / 1e9;
        struct timespec end = { (time_t)end_s, (long)((end_s - (double)(time_t)end_s) * 1e9) };
        unsigned long list[] = { 0, (unsigned long)&target, SIZE_32 };
        const char *names[] = { "plain_word", "bitset_word", "requeue_word", "new_word", "awaited in " };
        if (way == 0)
            syscall(SYS_futex, &plain_word, FUTEX_WAIT, 0, &(struct timespec){ 0, WAIT_NS });
        if (way == 1)
            syscall(SYS_futex, &bitset_word, FUTEX_WAIT_BITSET, 0, &end, NULL, FUTEX_BITSET_MATCH_ANY);
        if (way == 2)
            syscall(SYS_futex, &requeue_word, FUTEX_WAIT_REQUEUE_PI, 0, &end, &target);
        if (way == 3)
            syscall(WAIT, &new_word, 0L, 1L, SIZE_32, &end, CLOCK_MONOTONIC);
        if (way == 4)
            syscall(WAITV, list, 1, 0, &end, CLOCK_MONOTONIC);
        if (errno == ETIMEDOUT)
            printf("{\"object\": \"%s\", \"wait_s\": %f}\n", names[way], now_s() - began_s);
    }
}

pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER, left_lock, right_lock;
static long counter;
static _Atomic long atomic_counter;

OWN_FRAME static void *count_locked(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&counter_lock);
        counter++;
        pthread_mutex_unlock(&counter_lock);
    }
    return unused;
}

OWN_FRAME static void *count_atomically(void *unused)
{
    for (long i = 0; i < rounds; i++)
        atomic_counter++;
    return unused;
}

OWN_FRAME static void *hog(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&counter_lock);
        usleep(1000);
        pthread_mutex_unlock(&counter_lock);
    }
    return unused;
}

OWN_FRAME static void *count_and_stall(void *unused)
{
    for (long i = 1; i <= rounds; i++) {
        pthread_mutex_lock(&counter_lock);
        if (++counter % 50000 == 0)
            usleep(4 * HOLD_US);
        pthread_mutex_unlock(&counter_lock);
    }
    return unused;
}

static void run_threads(void *(*routine)(void *), long count)
{
    pthread_t *threads = calloc((size_t)count, sizeof *threads);
    for (long i = 0; i < count; i++)
        threads[i] = start(routine, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
}

static void mutex_counter(void)
{
    run_threads(count_locked, 4);
}

static void atomic_count(void)
{
    run_threads(count_atomically, 4);
}

static void stalls(void)
{
    run_threads(count_and_stall, 3);
}

static void crowd(void)
{
    run_threads(hog, 4 * sysconf(_SC_NPROCESSORS_ONLN));
}

static _Atomic int sides;

OWN_FRAME static void *go_left(void *unused)
{
    pthread_mutex_lock(&left_lock);
    for (sides++; sides < 2;)
        sched_yield();
    pthread_mutex_lock(&right_lock);
    return unused;
}

OWN_FRAME static void *go_right(void *unused)
{
    pthread_mutex_lock(&right_lock);
    for (sides++; sides < 2;)
        sched_yield();
    pthread_mutex_lock(&left_lock);
    return unused;
}

// It is killed after ROUNDS milliseconds.
static void deadlock(void)
{
    start(go_left, NULL);
    start(go_right, NULL);
    while (sides < 2)
        sched_yield();
    puts("{}");
    fflush(stdout);
    usleep((useconds_t)rounds * 1000);
    raise(SIGKILL);
}

// A child contends and is killed in a deadlock, another contends after exec(), and the parent outlives both.
static void family(void)
{
    one_lock();
    if (fork() == 0) {
        one_lock();
        rounds = 100;
        deadlock();
    }
    wait(NULL);
    if (fork() == 0)
        execl("/proc/self/exe", "waits", "one", NULL);
    wait(NULL);
    usleep(600000);
}

// A bounded queue whose consumer is the slower side. Neither semaphore is a lock.
sem_t free_slots, full_slots;

static void *consume(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        sem_wait(&full_slots);
        usleep(HOLD_US);
        sem_post(&free_slots);
    }
    return unused;
}

static void queue(void)
{
    sem_init(&free_slots, 0, 2);
    sem_init(&full_slots, 0, 0);
    pthread_t consumer = start(consume, NULL);
    for (long i = 0; i < rounds; i++) {
        sem_wait(&free_slots);
        sem_post(&full_slots);
    }
    pthread_join(consumer, NULL);
}

OWN_FRAME static void doze(void)
{
    usleep(1);
}

// By its name, this is a wrapper and not the place of the wait.
OWN_FRAME static void poll_lock(void)
{
    if (usleep(1000) != 0)
        abort();
}

// A sleep at each depth is a new one to Sonde.
OWN_FRAME static void descend(long depth, bool polls)
{
    if (depth > 1)
        descend(depth - 1, polls);
    if (polls)
        poll_lock();
    else
        doze();
    atomic_counter++;
}

static void new_sleeps(void)
{
    descend(200, true);
    descend(1000, false);
}

static void jailed_sleeps(void)
{
    if (chroot(".") != 0)
        abort();
    descend(20, false);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        { "one", one_lock },        { "kinds", all_kinds },     { "futex", futex_operations },
        { "mutex", mutex_counter }, { "atomic", atomic_count }, { "crowd", crowd },
        { "stalls", stalls },       { "deadlock", deadlock },   { "family", family },
        { "queue", queue },         { "sleeps", new_sleeps },   { "pooled", pooled },
        { "jail", jailed_sleeps },
    };
    rounds = count > 2 ? strtol(arguments[2], NULL, 10) : rounds;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strstr(arguments[1], scenes[i].name))
            scenes[i].play();
    return 0;
}
