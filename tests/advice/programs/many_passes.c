#include "twin.h"

#include <sys/mman.h>

enum { SIZE = 12 << 20, BLOCK = 2048, PASSES = 1000 };
static _Alignas(2 << 20) double values[SIZE];

int main(int count, char **words)
{
    madvise(values, sizeof values, MADV_HUGEPAGE);
    long block = count > 1 ? BLOCK : SIZE, passes = count > 1 ? PASSES : 1, first = 0;
    FOR_SECONDS(0.6) {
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
