// From a sample to its stack: the kernel's call chain, and then the user's stack, unwound from its copy.
#pragma once

#include "collect/processes.h"

// A copy of 64 KB cannot hold more frames, and the kernel adds a few.
enum { STACK_DEPTH_MAX = 8192 + 512 };

typedef struct {
    Site *sites[STACK_DEPTH_MAX];  // innermost first
    uint64_t sps[STACK_DEPTH_MAX]; // the stack pointer in each that was unwound, and otherwise 0
    size_t depth;
    size_t copied_bytes;
    bool is_whole;
    bool has_user_part;
} Walk;

void stack_walk(const Modules *modules, Process *process, Architecture architecture, const PerfRecord *record,
                Walk *walk);
