// The functions that the library stands in front of.
#pragma once

#include "inject/common/library.h"

typedef struct {
    _Alignas(32) void *_Atomic function; // as compilers may align it anyway, which would leave gaps
    const char *name;
    const char *version; // NULL for the default
} Next;

// After this, all below is async-signal-safe.
void next_find_all(void);
void *next_find(Next *next);

// The linker gathers each use in one section.
#define NEXT_NAMED(name, version)                                                           \
    ({                                                                                      \
        static Next next_ __attribute__((section("sonde_next"))) = { NULL, name, version }; \
        void *known_ = atomic_load_explicit(&next_.function, memory_order_relaxed);         \
        __builtin_expect(!known_, false) ? next_find(&next_) : known_;                      \
    })

#define NEXT(name) ((__typeof__(name) *)NEXT_NAMED(#name, NULL))

// On both architectures, this stands for any function whose arguments are integers and pointers.
typedef long AnyFunction(long a, long b, long c, long d, long e, long f);

// Exports `name` as a call of `around` with the function that it hides, and the arguments.
#define WRAP_WITH(around, name)                                      \
    EXPORTED AnyFunction wrap_##name __asm__(#name);                 \
    long wrap_##name(long a, long b, long c, long d, long e, long f) \
    {                                                                \
        return around(NEXT_NAMED(#name, NULL), a, b, c, d, e, f);    \
    }
