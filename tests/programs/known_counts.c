// known_counts PAGES SLEEPS [child|thread|wait]: touches so many new pages and sleeps so many times, by
// itself or in a child or thread. With `wait` a second thread does it after a byte of input, once its id is
// printed.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long pages, sleeps;

static void *work(void *waits)
{
    if (waits && (printf("%d\n", gettid()) < 0 || fflush(stdout) != 0 || getchar() == EOF))
        exit(1);
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (size_t)(pages + 1) * page;
    volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    for (long i = 0; i < pages; i++)
        memory[(size_t)i * page] = 1;
    for (long i = 0; i < sleeps; i++)
        usleep(500);
    return NULL;
}

int main(int count, char **words)
{
    if (count < 3)
        return 2;
    pages = strtol(words[1], NULL, 10);
    sleeps = strtol(words[2], NULL, 10);
    pthread_t thread;
    if (count == 3 || (strcmp(words[3], "child") == 0 && fork() == 0))
        work(NULL);
    else if (strcmp(words[3], "child") == 0)
        wait(NULL);
    else if (pthread_create(&thread, NULL, work, strcmp(words[3], "wait") == 0 ? words : NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
