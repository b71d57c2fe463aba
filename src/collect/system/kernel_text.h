// The forms in which /proc and /sys give numbers. Any text may be NULL, and then has none.
#pragma once

#include "base/common.h"

// Stands for a number that the text lacks.
#define ABSENT UINT64_MAX

// Reads numbers with blanks between them, up to the end of the line. Returns how many it found.
guint kernel_numbers(const char *text, uint64_t *values, guint count);
// The first of them.
uint64_t kernel_number(const char *text);

// Reads lines such as "pgfault 12", "MemFree: 12 kB" and "Node 0 MemFree: 12 kB", the last two in bytes. A
// key that ends with '*' sums all that start with it.
void kernel_keyed(const char *text, const char *const *keys, uint64_t *values, guint count);

// In pairs of lines such as "Tcp: InSegs OutSegs" and "Tcp: 12 34", the number under a heading.
uint64_t kernel_headed(const char *text, const char *label, const char *heading);

// In a file of pressure, the total of the line "some" or "full", in nanoseconds.
uint64_t kernel_stall_ns(const char *text, const char *line);

// Adds the bytes that the text of numa_maps has on each of the first `count` nodes.
void kernel_node_bytes(const char *text, uint64_t *bytes, guint count);

// The line after the one that `line` points into; NULL after the last.
const char *kernel_next_line(const char *line);

// These keep ABSENT.
static inline uint64_t known_times(uint64_t value, uint64_t factor)
{
    return value == ABSENT ? ABSENT : value * factor;
}

static inline uint64_t known_plus(uint64_t a, uint64_t b)
{
    return a == ABSENT || b == ABSENT ? ABSENT : a + b;
}

static inline uint64_t ns_of_clock_ticks(uint64_t ticks)
{
    return known_times(ticks, NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}
