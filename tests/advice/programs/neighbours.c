#include "twin.h"

#include <pthread.h>

static _Alignas(128) long counters[32];

static void *count_up(void *own)
{
    take_own_cpu();
    FOR_SECONDS(BRIEFLY)
        for (int i = 0; i < 10000; i++)
            __atomic_fetch_add((long *)own, 1, __ATOMIC_RELAXED); // FAULT
    return NULL;
}

int main(int count, char **words)
{
    pthread_t other;
    pthread_create(&other, NULL, count_up, &counters[count > 1 ? 16 : 1]);
    count_up(&counters[0]);
    return pthread_join(other, NULL) || !words;
}
