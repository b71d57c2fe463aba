// Known loads for `sonde system`. The first two print their own counts as JSON.
//   loads mixed            threads and children, long and short; faults, sleeps and a file
//   loads cued GO DONE     the same between a line from the pipe GO and one to the pipe DONE
//   loads threads COUNT    so many sleeping threads beside one that wakes often, until it is killed
//   loads contend          two threads take turns with a mutex
#define _GNU_SOURCE
#include "burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGES = 8000, NAPS = 150, SHORT_ONES = 30, IDLERS = 200, FILE_BYTES = 4 << 20, LINGER_US = 400000 };

static sem_t finished, woken;
static double steady_ms, late_ms;
static struct rusage toucher, napper;

static void *stay(const char *name)
{
    prctl(PR_SET_NAME, name);
    sem_post(&finished);
    for (;;)
        pause();
}

static void *idle(void *name)
{
    return stay(name);
}

static void *steady(void *name)
{
    BURN(200);
    steady_ms = thread_cpu_ms();
    return stay(name);
}

// It sleeps through many ticks first.
static void *late(void *name)
{
    sem_wait(&woken);
    BURN(50);
    late_ms = thread_cpu_ms();
    return stay(name);
}

static void *touch(void *name)
{
    size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    getrusage(RUSAGE_THREAD, &toucher);
    return stay(name);
}

static void *nap(void *name)
{
    for (int i = 0; i < NAPS; i++)
        usleep(500);
    getrusage(RUSAGE_THREAD, &napper);
    return stay(name);
}

static void *brief(void *name)
{
    BURN(3);
    return name;
}

static pthread_t start(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    if (pthread_create(&thread, &small, work, argument) != 0)
        abort();
    return thread;
}

static void write_file(const char *name)
{
    static char zeros[FILE_BYTES];
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (write(fd, zeros, sizeof zeros) != sizeof zeros || fsync(fd) != 0 || close(fd) != 0)
        abort();
}

static void run_child(const char *name, double ms, const char *file, useconds_t linger_us)
{
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_NAME, name);
        BURN(ms);
        if (file)
            write_file(file);
        usleep(linger_us);
        _exit(0);
    }
    waitpid(pid, NULL, 0);
}

static double cpu_s(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static void mixed(FILE *out)
{
    double own_before_s = cpu_s(RUSAGE_SELF), children_before_s = cpu_s(RUSAGE_CHILDREN);
    for (int i = 0; i < IDLERS; i++)
        start(idle, "idler");
    start(late, "late");
    start(steady, "steady");
    start(touch, "toucher");
    start(nap, "napper");
    for (int i = 0; i < IDLERS + 3; i++)
        sem_wait(&finished);
    for (int i = 0; i < SHORT_ONES; i++) {
        pthread_join(start(brief, NULL), NULL);
        run_child("brief", 3, i ? NULL : "brief.data", 0);
    }
    run_child("a) b\n(c", 150, "long.data", LINGER_US);
    sem_post(&woken);
    sem_wait(&finished);
    usleep(LINGER_US);
    BURN(40);

    struct rusage own, children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    fprintf(
        out,
        "{\"pid\": %d, \"own_s\": %f, \"children_s\": %f, \"steady_s\": %f, \"late_s\": %f, \"touched\": %ld,"
        " \"touched_bytes\": %d, \"naps\": %ld, \"faults\": %ld, \"switches\": %ld, \"children_wrote\": "
        "%ld}\n",
        getpid(), cpu_s(RUSAGE_SELF) - own_before_s, cpu_s(RUSAGE_CHILDREN) - children_before_s,
        steady_ms / 1e3, late_ms / 1e3, toucher.ru_minflt, PAGES * getpagesize(),
        napper.ru_nvcsw + napper.ru_nivcsw,
        own.ru_minflt + own.ru_majflt + children.ru_minflt + children.ru_majflt,
        own.ru_nvcsw + own.ru_nivcsw + children.ru_nvcsw + children.ru_nivcsw, children.ru_oublock * 512);
    fflush(out);
}

// An older child, which has used much time, ends while Sonde watches.
static void cued(const char *go, const char *done)
{
    BURN(100);
    pid_t older = fork();
    if (older == 0) {
        BURN(300);
        puts("ready");
        fflush(stdout);
        _exit(getc(fopen(go, "r")) == EOF);
    }
    waitpid(older, NULL, 0);
    mixed(fopen(done, "w"));
    pause();
}

static void *hold(void *lock)
{
    for (int i = 0; i < 5; i++) {
        pthread_mutex_lock(lock);
        usleep(20000);
        pthread_mutex_unlock(lock);
    }
    return lock;
}

int main(int argc, char **argv)
{
    sem_init(&finished, 0, 0);
    sem_init(&woken, 0, 0);
    if (argc == 4 && strcmp(argv[1], "cued") == 0) {
        cued(argv[2], argv[3]);
    } else if (argc == 3 && strcmp(argv[1], "threads") == 0) {
        for (long count = strtol(argv[2], NULL, 10); count > 0; count--)
            start(idle, "idler");
        for (;;)
            usleep(10000);
    } else if (argc == 2 && strcmp(argv[1], "contend") == 0) {
        static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        pthread_mutex_lock(&lock);
        pthread_t other = start(hold, &lock);
        usleep(50000);
        pthread_mutex_unlock(&lock);
        hold(&lock);
        pthread_join(other, NULL);
    } else {
        mixed(stdout);
    }
}
