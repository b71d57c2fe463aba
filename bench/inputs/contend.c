// contend THREADS ROUNDS [WORK]: threads that only take a mutex, count to WORK and release it. With no
// threads, the first one does it, for which glibc needs no atomic instruction. It prints the nanoseconds that
// a round took.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static pthread_mutex_t counter_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long counter;
static long rounds, work;

static void *count(void *unused)
{
    for (long i = 0, last = rounds, steps = work; i < last; i++) {
        pthread_mutex_lock(&counter_lock);
        for (long step = 0; step < steps; step++)
            counter++;
        pthread_mutex_unlock(&counter_lock);
    }
    return unused;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int word_count, char **words)
{
    long threads = strtol(words[1], NULL, 10), shares = threads ? threads : 1;
    rounds = strtol(words[2], NULL, 10) / shares;
    work = word_count > 3 ? strtol(words[3], NULL, 10) : 1;
    pthread_t *started = calloc((size_t)shares, sizeof *started);
    double began_ns = now_ns();
    if (!threads)
        count(NULL);
    for (long i = 0; i < threads; i++)
        pthread_create(&started[i], NULL, count, NULL);
    for (long i = 0; i < threads; i++)
        pthread_join(started[i], NULL);
    printf("%f\n", (now_ns() - began_ns) / (double)(rounds * shares));
    free(started);
    return 0;
}
