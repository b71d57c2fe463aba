#include "inject/mpi/lookup.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

bool lookup_is_own(uintptr_t address)
{
    static _Atomic uintptr_t low, high;
    if (!high) {
        Extent own = lookup_extent((uintptr_t)&low);
        low = own.low;
        high = own.high;
    }
    return address >= low && address < high;
}

// A failure must not show in the program's own dlerror().
static void *find_in(void *handle, const char *name)
{
    void *found = dlsym(handle, name);
    if (!found)
        dlerror();
    return lookup_is_own((uintptr_t)found) ? NULL : found;
}

static void *find_in_file(const char *path, const char *name)
{
    void *handle = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? find_in(handle, name) : NULL;
    if (handle && !found)
        dlclose(handle);
    dlerror();
    return found;
}

typedef struct {
    uintptr_t address; // that it holds; or 0, and then
    size_t number;     // how many objects come before it
    const char *path;
    Extent extent;
} Wanted;

static int match(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    Wanted *wanted = context;
    Extent extent = { UINTPTR_MAX, 0 };
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        uintptr_t low = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            extent = (Extent){ low < extent.low ? low : extent.low, low + segment->p_memsz };
    }
    if (wanted->address ? wanted->address < extent.low || wanted->address >= extent.high
                        : wanted->number-- > 0)
        return 0;
    wanted->path = object->dlpi_name;
    wanted->extent = extent;
    return 1;
}

// One at a time, since dlopen() may not be called while the loader's list is held.
static Wanted find_object(Wanted wanted)
{
    dl_iterate_phdr(match, &wanted);
    return wanted;
}

// Before glibc 2.36, RTLD_NEXT gives a function's oldest version, and a handle its current one. GCC's
// omp_set_nest_lock() has two, whose locks differ.
void *lookup_global_function(const char *name)
{
    void *found = find_in(RTLD_NEXT, name), *current = found ? lookup_beside(name, (uintptr_t)found) : NULL;
    return current ? current : found;
}

void *lookup_beside(const char *name, uintptr_t address)
{
    return find_in_file(find_object((Wanted){ address }).path, name);
}

void *lookup_function(const char *name, uintptr_t caller)
{
    void *found = lookup_global_function(name);
    found = found ? found : lookup_beside(name, caller);
    const char *path;
    for (size_t number = 0; !found && (path = find_object((Wanted){ .number = number }).path); number++)
        found = find_in_file(path, name);
    return found;
}

void *lookup_variable(const char *name, uintptr_t caller)
{
    void *found = find_in(RTLD_DEFAULT, name);
    return found ? found : lookup_beside(name, caller);
}

Extent lookup_extent(uintptr_t address)
{
    return find_object((Wanted){ address }).extent;
}

bool lookup_is_loaded(const char *part)
{
    const char *path;
    for (size_t number = 0; (path = find_object((Wanted){ .number = number }).path); number++)
        if (strstr(path, part))
            return true;
    return false;
}
