#include "inject/timer/next.h"

#include <dlfcn.h>

void *next_function(Wrapped wrapped)
{
#define NAME_OF(name) #name,
    static const char *const names[] = { EACH_WRAPPED(NAME_OF) };
    static void *_Atomic functions[WRAPPED_COUNT];
    if (!functions[wrapped])
        functions[wrapped] = dlsym(RTLD_NEXT, names[wrapped]);
    return functions[wrapped];
}

void next_find_all(void)
{
    for (Wrapped wrapped = 0; wrapped < WRAPPED_COUNT; wrapped++)
        next_function(wrapped);
}
