// omp_loop [ROUNDS]: one parallel loop that only computes.
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words)
{
    long rounds = count > 1 ? strtol(words[1], NULL, 10) : 1000, sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (long round = 0; round < rounds; round++)
        sum += round % 7;
    printf("%ld\n", sum);
    return 0;
}
