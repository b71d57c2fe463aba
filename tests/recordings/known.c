// The work in the kept recordings, which name its lines: known scale|walk|lock|calls
#include "../programs/burn.h"
#include "inject/regions/roofline_events.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NUMBERS = 1000, PASSES = 100000, SIDE = 2048, HOLDS = 4, HOLD_MS = 50, CALLS = 1000, PAGES = 5000 };

double x[NUMBERS], y[NUMBERS];
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;

// 2 FLOPs and 24 bytes for each number.
KEPT static void scale(double factor)
{
    for (int i = 0; i < NUMBERS; i++)
        y[i] += factor * x[i];
}

// Each step is SIDE numbers long.
KEPT static void walk(const volatile double *grid)
{
    for (int column = 0; column < SIDE; column++)
        for (int row = 0; row < SIDE; row++)
            (void)grid[row * SIDE + column];
}

KEPT static void *hold(void *unused)
{
    for (int i = 0; i < HOLDS; i++) {
        pthread_mutex_lock(&table_lock);
        pthread_barrier_wait(&is_held);
        usleep(1000 * HOLD_MS);
        pthread_mutex_unlock(&table_lock);
        pthread_barrier_wait(&is_held);
    }
    return unused;
}

KEPT static void queue(void)
{
    for (int i = 0; i < HOLDS; i++) {
        pthread_barrier_wait(&is_held);
        pthread_mutex_lock(&table_lock);
        pthread_mutex_unlock(&table_lock);
        pthread_barrier_wait(&is_held);
    }
}

int main(int argc, char **argv)
{
    const char *work = argc > 1 ? argv[1] : "";
    if (strcmp(work, "scale") == 0) {
        ROOFLINE_EVENTS_START_REGION("scaling");
        for (int pass = 0; pass < PASSES; pass++)
            scale(argc);
        ROOFLINE_EVENTS_STOP_REGION("scaling");
    } else if (strcmp(work, "walk") == 0) {
        double *grid = malloc(sizeof *grid * SIDE * SIDE);
        memset(grid, 1, sizeof *grid * SIDE * SIDE);
        for (int pass = 0; pass < 2; pass++)
            walk(grid);
        free(grid);
    } else if (strcmp(work, "lock") == 0) {
        pthread_t holder;
        pthread_barrier_init(&is_held, NULL, 2);
        pthread_create(&holder, NULL, hold, NULL);
        queue();
        pthread_join(holder, NULL);
    } else {
        volatile char *pages = malloc((size_t)PAGES * 4096);
        for (size_t page = 0; page < PAGES; page++)
            pages[page * 4096] = 1;
        for (int i = 0; i < CALLS; i++)
            getppid();
        BURN(200);
        free((void *)pages);
    }
    return 0;
}
