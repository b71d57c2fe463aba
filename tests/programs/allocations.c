// Prints what a program can see of its allocator: results, errno, and where blocks lie among each other.
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { KEPT = 256 };

// The sum of the blocks' places, from the first on.
static void *churn(void *unused)
{
    (void)unused;
    char *kept[KEPT] = { 0 }, *first = malloc(1);
    uint64_t state = 1, sum = 0;
    for (int i = 0; i < 200000; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        char **block = &kept[state >> 56];
        size_t size = (state >> 32) % (i % 64 ? 300 : 20000) + 1;
        if (i % 3)
            free(*block);
        *block = i % 3 == 0 ? realloc(*block, size) : i % 3 == 1 ? malloc(size) : calloc(size, 1);
        sum = sum * 31 + (uint64_t)(*block - first);
    }
    return (void *)sum;
}

int main(void)
{
    printf("%p %d\n", churn(NULL), dlerror() != NULL);
    volatile size_t vast = SIZE_MAX / 2;
    void *aligned = NULL;
    errno = 0;
    free(NULL);
    printf("%d ", posix_memalign(&aligned, 4096, 10000));
    printf("%d %d ", errno, (int)((uintptr_t)aligned % 4096));
    printf("%d ", posix_memalign(&aligned, 3, 1));
    printf("%p %p ", realloc(aligned, vast), calloc(vast, 4));
    printf("%d\n", errno);
    printf("%d %d\n", (int)((uintptr_t)aligned_alloc(256, 256) % 256),
           (int)((uintptr_t)memalign(512, 1) % 512));

    fflush(stdout);
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    if (fork() == 0)
        _exit(!churn(NULL));
    int status;
    wait(&status);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    printf("%d\n", status);
    return 0;
}
