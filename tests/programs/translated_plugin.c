// A library for translated.c, whose function NAME does TIMES times the usual work.
#include "translated.h"

#ifndef NAME
#define NAME in_plugin
#define TIMES 1
#endif

ADDER(NAME)

void plugin_run(void)
{
    SAY_FLOPS(NAME, NAME(TIMES * ROUNDS));
}
