// short_tasks threads|processes|churn: tasks that are shorter than the sampling period do much of the work.
// It prints the CPU time, in milliseconds, that was spent in `brief` and in all.
#include "burn.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double *brief_ms;

KEPT static void *brief(void *unused)
{
    double start = thread_cpu_ms();
    // Tasks of one length can keep step with the sampling period. The clock's last digits vary it around 0.3
    // ms.
    BURN(0.15 + (double)((long)(start * 1e6) % 301) / 1000);
    *brief_ms += thread_cpu_ms() - start;
    return unused;
}

KEPT static void *steady(void *ms)
{
    BURN(*(double *)ms);
    return NULL;
}

static void run_threads(int count)
{
    for (pthread_t thread; count-- && pthread_create(&thread, NULL, brief, NULL) == 0;)
        pthread_join(thread, NULL);
}

static void run_processes(int count)
{
    while (count--) {
        pid_t child = fork();
        if (child == 0) {
            // A new process's first page faults must not fall in `brief` and outside its own measure.
            *(volatile double *)brief_ms += 0 * thread_cpu_ms();
            _exit(brief(NULL) != NULL);
        }
        waitpid(child, NULL, 0);
    }
}

static double used_ms(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

int main(int argc, char **argv)
{
    brief_ms = mmap(NULL, sizeof *brief_ms, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const char *mode = argc > 1 ? argv[1] : "threads";
    if (strcmp(mode, "churn") == 0) {
        static double minute_ms = 60000;
        pthread_t old;
        for (int i = 0; i < 4; i++)
            pthread_create(&old, NULL, steady, &minute_ms);
        puts("ready");
        fflush(stdout);
        run_threads(100000);
    } else if (strcmp(mode, "processes") == 0) {
        run_processes(2000);
    } else {
        run_threads(2000);
    }
    steady(&(double){ *brief_ms });
    printf("%f %f\n", *brief_ms, used_ms(RUSAGE_SELF) + used_ms(RUSAGE_CHILDREN));
    return 0;
}
