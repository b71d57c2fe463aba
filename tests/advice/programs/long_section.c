#include "twin.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *update(void *is_mended)
{
    take_own_cpu();
    FOR_SECONDS(BRIEFLY) {
        work(is_mended ? 1000000 : 0);
        pthread_mutex_lock(&lock); // FAULT
        work(is_mended ? 0 : 1000000);
        pthread_mutex_unlock(&lock);
    }
    return NULL;
}

int main(int count, char **words)
{
    pthread_t other;
    pthread_create(&other, NULL, update, words[1]);
    update(words[1]);
    return pthread_join(other, NULL) || !count;
}
