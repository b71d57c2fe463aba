// Small conveniences that GLib lacks: descriptors closed at the end of a scope, loops over arrays, time
// units.
#pragma once

#include <errno.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
#define GIB ((uint64_t)1 << 30)

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

static inline void close_descriptor(int *fd)
{
    int number = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = number;
}

// `auto_close int fd = open(...)` closes fd at the end of its scope, unless take_descriptor() took it.
#define auto_close __attribute__((cleanup(close_descriptor)))

static inline int take_descriptor(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

// `item` points at each element of a GArray of Type in turn. The array must not grow meanwhile.
#define ARRAY_FOR_EACH(Type, item, array)                \
    for (__typeof__(Type) *item = (void *)(array)->data; \
         item && item < &g_array_index(array, Type, (array)->len); item++)

// `item` is each element of a GPtrArray of pointers to Type in turn. A NULL element ends the loop.
#define POINTERS_FOR_EACH(Type, item, array)                                                     \
    for (__typeof__(Type) *item, **item##_at = (void *)(array)->pdata;                           \
         item##_at && (void **)item##_at < (array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

// In an array sorted by the uint64_t at `offset` in each element, the first index where that is `least` or
// more.
static inline guint array_first_at_least(GArray *array, size_t offset, uint64_t least)
{
    guint low = 0, high = array->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        uint64_t found;
        memcpy(&found, array->data + (size_t)middle * g_array_get_element_size(array) + offset, sizeof found);
        if (found < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The sign of a - b, for comparison functions.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t ns_of_timespec(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

// 0 if there is no such clock, as for a process that has ended.
static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    clock_gettime(clock, &now);
    return ns_of_timespec(now);
}

static inline uint64_t monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline uint64_t thread_cpu_ns(void)
{
    return clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / NS_PER_S;
}
