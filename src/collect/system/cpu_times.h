// How each CPU has spent its time, by /proc/stat.
#pragma once

#include "recording/statistics.h"

typedef struct {
    int cpu;
    uint64_t ns[CPU_FIGURES]; // since boot, in steps of 10 ms
} CpuTimes;

// Appends a CpuTimes for each online CPU in the text of /proc/stat, which may be NULL.
void cpu_times_parse(const char *text, GArray *times);

// The same, read afresh.
GArray *cpu_times_read(void);
