#include "twin.h"

#include <pthread.h>

static _Atomic long total;

static void *count_up(void *is_mended)
{
    long batch = is_mended ? 10000 : 1;
    take_own_cpu();
    FOR_SECONDS(BRIEFLY) {
        for (long done = 0; done < 10000; done += batch) {
            work(batch);
            total += batch; // FAULT
        }
    }
    return NULL;
}

int main(int count, char **words)
{
    pthread_t other;
    pthread_create(&other, NULL, count_up, words[1]);
    count_up(words[1]);
    return pthread_join(other, NULL) || !count;
}
