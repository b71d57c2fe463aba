#include "twin.h"

#include <string.h>
#include <sys/mman.h>

enum { SIZE = 10 << 20, BLOCK = 2048, PASSES = 1000 };
static _Alignas(2 << 20) double values[SIZE];

int main(int count, char **words)
{
    madvise(values, sizeof values, MADV_HUGEPAGE);
    long block = count > 1 ? BLOCK : SIZE, passes = count > 1 ? PASSES : 1, first = 0;
    // A virtual machine may be slow to give new pages.
    double start = seconds_by(CLOCK_MONOTONIC);
    memset(values, 0, (size_t)block * sizeof *values);
    FOR_SECONDS(0.6 + 2 * (seconds_by(CLOCK_MONOTONIC) - start)) {
        for (long pass = 0; pass < passes; pass++) {
#pragma omp simd
            for (long i = first; i < first + block; i++) // FAULT
                values[i] = values[i] * 0.5 + 1;
            KEEP(values);
        }
        first = (first + block) % SIZE;
    }
    return !words;
}
