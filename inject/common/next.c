#include "inject/common/next.h"

#include <dlfcn.h>

void *next_find(Next *next)
{
    void *function =
        next->version ? dlvsym(RTLD_NEXT, next->name, next->version) : dlsym(RTLD_NEXT, next->name);
    next->function = function;
    return function;
}

void next_find_all(void)
{
    extern Next first[] __asm__("__start_sonde_next"), past[] __asm__("__stop_sonde_next");
    for (Next *next = first; next < past; next++)
        next_find(next);
}
