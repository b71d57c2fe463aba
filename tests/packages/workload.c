// One program for three tasks: it holds a lock that another thread wants, and does known arithmetic in a
// marked region. It prints what it sees of the loader's variables, and the files that it has mapped.
#include <roofline_events.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ADDITIONS = 1000000, HOLD_US = 50000 };

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t started;
static volatile double sum;

static void *want_lock(void *nothing)
{
    pthread_barrier_wait(&started);
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
    return nothing;
}

__attribute__((noinline)) static void add_up(void)
{
    for (int i = 0; i < ADDITIONS; i++)
        sum += 0.5;
}

static void show_surroundings(void)
{
    const char *path = getenv("LD_LIBRARY_PATH");
    printf("LD_LIBRARY_PATH=%s\n", path ? path : "(unset)");
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        abort();
    for (int character; (character = getc(maps)) != EOF;)
        putchar(character);
    fclose(maps);
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_mutex_lock(&ledger_lock);
    if (pthread_create(&thread, NULL, want_lock, NULL) != 0)
        abort();
    pthread_barrier_wait(&started);
    usleep(HOLD_US);

    ROOFLINE_EVENTS_START_REGION("sum");
    add_up();
    ROOFLINE_EVENTS_STOP_REGION("sum");
    while (clock() < CLOCKS_PER_SEC / 10)
        add_up();

    pthread_mutex_unlock(&ledger_lock);
    pthread_join(thread, NULL);
    show_surroundings();
    return 0;
}
