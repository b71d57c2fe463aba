// Threads whose sleeps, work and wakeups are known. Each prints what it and the kernel measured of it, as
// JSON.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define NAMED __attribute__((noinline))

static long rounds;
static int there[2], back[2];

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

NAMED static void work(double cpu_s)
{
    for (double end_s = seconds(CLOCK_THREAD_CPUTIME_ID) + cpu_s; seconds(CLOCK_THREAD_CPUTIME_ID) < end_s;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

NAMED static void nap(long us)
{
    if (usleep((useconds_t)us) != 0)
        exit(1);
}

NAMED static void receive(int fd)
{
    if (read(fd, &(char){ 0 }, 1) != 1)
        exit(1);
}

static void send_byte(int fd)
{
    if (write(fd, "x", 1) != 1)
        exit(1);
}

static void bind_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        exit(1);
}

static void sleeper(void)
{
    for (long i = 0; i < rounds; i++) {
        nap(7000);
        work(0.003);
        send_byte(there[1]);
    }
}

static void reader(void)
{
    for (long i = 0; i < rounds; i++)
        receive(there[0]);
}

static void worker(void)
{
    work((double)rounds / 1000);
}

static void ping(void)
{
    for (long i = 0; i < rounds; i++) {
        send_byte(there[1]);
        receive(back[0]);
    }
}

static void pong(void)
{
    for (long i = 0; i < rounds; i++) {
        receive(there[0]);
        send_byte(back[1]);
    }
}

// Between the first CPU and the last.
static void wanderer(void)
{
    for (long i = 0; i < rounds; i++) {
        bind_to(i % 2 ? (int)sysconf(_SC_NPROCESSORS_ONLN) - 1 : 0);
        work(0.02);
    }
}

static void dreamer(void)
{
    nap(rounds * 1000);
}

typedef struct {
    const char *name;
    void (*run)(void);
} Role;

static const Role roles[] = { { "sleeper", sleeper }, { "reader", reader }, { "worker", worker },
                              { "ping", ping },       { "pong", pong },     { "wanderer", wanderer },
                              { "dreamer", dreamer } };

static double kernels_delay_s(void)
{
    char line[100] = "";
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file || !fgets(line, sizeof line, file))
        exit(1);
    fclose(file);
    return strtod(strchrnul(line, ' '), NULL) / 1e9;
}

static void *play(void *argument)
{
    const Role *role = argument;
    double start_s = seconds(CLOCK_MONOTONIC), first_delay_s = kernels_delay_s();
    pthread_setname_np(pthread_self(), role->name);
    role->run();
    const char *linger_ms = getenv("LINGER_MS");
    if (linger_ms)
        nap(strtol(linger_ms, NULL, 10) * 1000);
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    printf("{\"tid\": %d, \"lifetime_s\": %f, \"cpu_s\": %f, \"delay_s\": %f, \"voluntary\": %ld, "
           "\"forced\": %ld}\n",
           gettid(), first_delay_s + seconds(CLOCK_MONOTONIC) - start_s, seconds(CLOCK_THREAD_CPUTIME_ID),
           kernels_delay_s(), usage.ru_nvcsw, usage.ru_nivcsw);
    return NULL;
}

// known_waits ROUNDS ROLE...
int main(int count, char **words)
{
    enum { THREADS_MAX = 64 };
    pthread_t threads[THREADS_MAX];
    if (count < 3 || count > THREADS_MAX || pipe(there) != 0 || pipe(back) != 0)
        return 2;
    rounds = strtol(words[1], NULL, 10);
    for (int i = 2; i < count; i++) {
        const Role *role = roles;
        while (strcmp(role->name, words[i]) != 0)
            if (++role == roles + sizeof roles / sizeof *roles)
                return 2;
        pthread_create(&threads[i], NULL, play, (void *)role);
    }
    for (int i = 2; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
