// Libraries that few commands need. Linking them would slow every start of Sonde, so they are loaded on
// demand.
#pragma once

#include "base/common.h"
#include "base/error.h"

#include <dlfcn.h>

// A member of a struct of functions, with the name and type that the library's header declares.
#define LIBRARY_FUNCTION(name) __typeof__(name) *(name);
#define LIBRARY_NAME(name) #name,

// Fills such a struct. `names` are those of its members in order, and end with NULL. The library stays
// loaded.
static inline bool library_load(const char *file, const char *const *names, void *functions, GError **error)
{
    void *library = dlopen(file, RTLD_LAZY);
    for (size_t i = 0; names[i]; i++) {
        void *function = library ? dlsym(library, names[i]) : NULL;
        if (!function) {
            fail(error, "install %s, which this needs: %s", file, dlerror());
            return false;
        }
        memcpy((void **)functions + i, &function, sizeof function);
    }
    return true;
}
