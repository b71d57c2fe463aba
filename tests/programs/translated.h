// Functions whose FLOPs are known.
#pragma once

#include <stdio.h>

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

enum { ROUNDS = 100000 };

// A function that returns the number of additions that it has made.
#define ADDER(name)                       \
    KERNEL double name(long rounds)       \
    {                                     \
        double sum = 0;                   \
        for (long i = 0; i < rounds; i++) \
            sum += 1;                     \
        return sum;                       \
    }

#define QUOTED(name) #name
#define SAY_FLOPS(function, count) printf("flops %s %.0f\n", QUOTED(function), count)
