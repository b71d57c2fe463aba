// A library that looks for functions that are not there, before anything has been freed.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

__attribute__((constructor)) static void look(void)
{
    int found = !!dlsym(RTLD_DEFAULT, "no_such_function") + !!dlsym(RTLD_DEFAULT, "nor_this_one");
    printf("found %d, with a message %d\n", found, !!dlerror());
}
