#include "twin.h"

#include <pthread.h>

static void *compute(void *unused)
{
    FOR_SECONDS(0.4)
        work(100000);
    return unused;
}

int main(int count, char **words)
{
    pthread_t threads[12];
    int wanted = count > 1 ? 2 : 12;
    for (int i = 0; i < wanted; i++)
        pthread_create(&threads[i], NULL, compute, NULL);
    for (int i = 0; i < wanted; i++)
        pthread_join(threads[i], NULL);
    return !words;
}
