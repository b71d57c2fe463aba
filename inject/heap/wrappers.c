// Stands in front of the allocator, whichever library has it.
#include "inject/common/next.h"
#include "inject/heap/heap.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))

// Where operator new calls malloc(), and how far above malloc's frame its own return address then lies. To
// stand in front of it instead would bind libraries to another one than they get alone.
static struct {
    uintptr_t call;
    size_t words;
    volatile bool is_probing;
} operator_new;

// Before glibc 2.34, dlsym() calls calloc(), and can do without.
static __thread bool is_seeking;

__attribute__((noinline)) static void call_new(void *(*function)(size_t))
{
    operator_new.is_probing = true;
    function(1);
    operator_new.is_probing = false;
}

// The first word up there that points into call_new() is the return address.
static void *probe(const uintptr_t *frame, uintptr_t caller)
{
    enum { WORDS_MAX = 16, FUNCTION_BYTES = 64 };
    for (size_t words = WORDS_MAX; words > 1; words--)
        if (frame[words] - (uintptr_t)call_new - 1 < FUNCTION_BYTES) {
            operator_new.call = caller;
            operator_new.words = words;
        }
    return &operator_new;
}

// dlsym() frees the message of the last failure, so to seek free() when there is one would never end. A
// message needs malloc() first.
static inline __typeof__(free) *next_free(void)
{
    return NEXT(free);
}

static void *allocate(size_t size)
{
    next_free();
    const uintptr_t *frame = __builtin_frame_address(0);
    if (__builtin_expect(operator_new.is_probing, false))
        return probe(frame, CALLER);
    void *block = NEXT(malloc)(size);
    block_allocated((uintptr_t)block, size, CALLER == operator_new.call ? frame[operator_new.words] : CALLER);
    return block;
}

EXPORTED void *malloc(size_t size) __attribute__((alias("allocate")));

static int is_cxx_library(struct dl_phdr_info *object, size_t size, void *path)
{
    (void)size;
    const char *name = object->dlpi_name;
    for (const char *at = name; *at; at++)
        name = *at == '/' ? at + 1 : name;
    if (!raw_after(name, "libstdc++.so") && !raw_after(name, "libc++.so"))
        return false;
    *(const char **)path = object->dlpi_name;
    return true;
}

// No constructor has run, so only the C++ library's own operator may be called, and only if it leads here.
static void probe_operator_new(void)
{
    const char *path = NULL;
    if (!dl_iterate_phdr(is_cxx_library, &path) || dlsym(RTLD_DEFAULT, "malloc") != allocate)
        return;
    void *function = dlsym(RTLD_DEFAULT, "_Znwm");
    Dl_info owner;
    if (function && dladdr(function, &owner) && raw_after(owner.dli_fname, path))
        call_new(function);
}

static void begin_program(void)
{
    probe_operator_new();
    blocks_begin();
}

const Hooks hooks = { .process_began = begin_program, .forked = blocks_begin };

EXPORTED void free(void *block)
{
    block_freed((uintptr_t)block);
    next_free()(block);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    if (is_seeking)
        return NULL;
    is_seeking = true;
    __typeof__(calloc) *next = NEXT(calloc);
    is_seeking = false;
    void *block = next(count, size);
    block_allocated((uintptr_t)block, count * size, CALLER);
    return block;
}

// A block that cannot grow goes unnamed from then on.
EXPORTED void *realloc(void *old, size_t size)
{
    block_freed((uintptr_t)old);
    void *block = NEXT(realloc)(old, size);
    block_allocated((uintptr_t)block, size, CALLER);
    return block;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    int result = NEXT(posix_memalign)(block, alignment, size);
    block_allocated(result == 0 ? (uintptr_t)*block : 0, size, CALLER);
    return result;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    void *block = NEXT(aligned_alloc)(alignment, size);
    block_allocated((uintptr_t)block, size, CALLER);
    return block;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    void *block = NEXT(memalign)(alignment, size);
    block_allocated((uintptr_t)block, size, CALLER);
    return block;
}
