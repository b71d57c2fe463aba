// A library whose time is in a function that the macro NAME names.
#include "burn.h"

#ifndef NAME
#define NAME plugin_work
#endif

void plugin_run(double ms);

KEPT static void NAME(double ms)
{
    BURN(ms);
}

void plugin_run(double ms)
{
    NAME(ms);
    STAY();
}
