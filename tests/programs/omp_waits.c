// Regions whose threads work and wait for known times. Work is sleep, which a busy host does not shorten. It
// prints how long each thread worked in each region, by its own clock.
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

enum { UNEVEN, BARRIER, CRITICAL, TASKS, NESTED, REGIONS, THREADS = 2 };

static double worked[REGIONS][THREADS];

static void work(int region, int thread, int ms)
{
    double began = omp_get_wtime();
    usleep(1000 * (unsigned)ms);
    worked[region][thread] += omp_get_wtime() - began;
}

__attribute__((noinline)) static int uneven(void)
{
    int sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum) // uneven
    for (int i = 0; i < THREADS; i++) {
        work(UNEVEN, i, i ? 1 : 30);
        sum += i + 1;
    }
    return sum;
}

int shares(void);
int shares(void)
{
    omp_set_num_threads(THREADS);
    int sum = 0;
    for (int round = 0; round < 3; round++) {
        sum += uneven();
        usleep(60000);
    }
#pragma omp parallel // barrier
    {
        int thread = omp_get_thread_num();
        work(BARRIER, thread, thread ? 60 : 1);
#pragma omp barrier // the barrier itself
        work(BARRIER, thread, 1);
    }
#pragma omp parallel // critical
    {
#pragma omp barrier
#pragma omp critical
        work(CRITICAL, omp_get_thread_num(), 50);
    }
#pragma omp parallel // tasks
#pragma omp single
    for (int i = 0; i < 6; i++) {
#pragma omp task
        work(TASKS, omp_get_thread_num(), 15);
    }
#pragma omp parallel // nested
    {
        int thread = omp_get_thread_num();
#pragma omp parallel num_threads(1)
        work(NESTED, thread, 20);
    }
#pragma omp parallel for schedule(dynamic) reduction(task, + : sum) // reductions
    for (int i = 0; i < 10; i++) {
#pragma omp task in_reduction(+ : sum)
        sum += i;
    }
    usleep(60000);
    return sum;
}

int main(void)
{
    printf("%d\n", shares());
    for (int region = 0; region < REGIONS; region++)
        printf("%f %f\n", worked[region][0], worked[region][1]);
    return 0;
}
