#include "twin.h"

enum { SIZE = 2048 };
float a[SIZE], b[SIZE];

static float dot(int is_mended)
{
    float sum = 0;
    if (is_mended) {
#pragma omp simd reduction(+ : sum)
        for (int i = 0; i < SIZE; i++)
            sum += a[i] * b[i];
    } else {
        for (int i = 0; i < SIZE; i++) // FAULT
            sum += a[i] * b[i];
    }
    return sum;
}

int main(int count, char **words)
{
    FOR_SECONDS(BRIEFLY)
        for (int i = 0; i < 100; i++)
            KEEP(dot(count > 1));
    return !words;
}
