// woken HOLD_US: `announce` wakes two threads, and keeps their mutex for so long. Each then keeps it as long.
// It prints how long they waited for the mutex after they had been woken.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

enum { ROUNDS = 8, READERS = 2, PAUSE_US = 5000 };

pthread_mutex_t news_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t news = PTHREAD_COND_INITIALIZER;
static int issue, ready, hold_us;
static double announced_s, waited_s;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void linger(void)
{
    if (hold_us)
        usleep((useconds_t)hold_us);
}

OWN_FRAME static void *read_news(void *unused)
{
    pthread_mutex_lock(&news_lock);
    for (int seen = 0; seen < ROUNDS; seen++) {
        ready++;
        while (issue == seen)
            pthread_cond_wait(&news, &news_lock);
        waited_s += now_s() - announced_s;
        linger();
    }
    pthread_mutex_unlock(&news_lock);
    return unused;
}

OWN_FRAME static int announce(void)
{
    pthread_mutex_lock(&news_lock);
    if (ready == READERS) {
        ready = 0;
        issue++;
        announced_s = now_s();
        pthread_cond_broadcast(&news);
        linger();
    }
    int latest = issue;
    pthread_mutex_unlock(&news_lock);
    return latest;
}

int main(int count, char **words)
{
    hold_us = count > 1 ? (int)strtol(words[1], NULL, 10) : 0;
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        pthread_create(&readers[i], NULL, read_news, NULL);
    do
        usleep((useconds_t)(PAUSE_US + 3 * hold_us));
    while (announce() < ROUNDS);
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    printf("%f\n", waited_s);
    return 0;
}
