#pragma once

extern volatile unsigned sink;

static inline __attribute__((always_inline)) void innermost(unsigned n)
{
    sink = n * 2654435761U; // innermost line
}

static inline __attribute__((always_inline)) void middle(unsigned n)
{
    innermost(n + sink); // call of innermost
    sink = sink + 1;
}

void other(unsigned n);
