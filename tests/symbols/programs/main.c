#include "mix.h"

#include <stdlib.h>

volatile unsigned sink;

static inline __attribute__((always_inline)) void outer(unsigned n)
{
    middle(n ^ sink); // call of middle
    sink = sink + 2;
}

__attribute__((noinline)) static void work(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        outer(i); // call of outer
        if (sink == 7)
            abort();
    }
}

int main(int argc, char **argv)
{
    work(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 9);
    other((unsigned)argc);
    return 0;
}
