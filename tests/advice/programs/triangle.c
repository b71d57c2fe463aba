#include "twin.h"

#include <omp.h>

int main(int count, char **words)
{
    omp_set_schedule(count > 1 ? omp_sched_dynamic : omp_sched_static, 0);
    FOR_SECONDS(BRIEFLY) {
#pragma omp parallel for schedule(runtime) // FAULT
        for (long row = 0; row < 200; row++)
            work(10 * row * row);
    }
    return !words;
}
