// From a sample to its stack: the kernel's call chain, and then the user's stack, unwound from its copy.
#pragma once

#include "collect/processes.h"

// A copy of 64 KB cannot hold more frames, and the kernel adds a few.
enum { STACK_DEPTH_MAX = 8192 + 512 };

typedef struct {
    Site *sites[STACK_DEPTH_MAX]; // innermost first
    Id frames[STACK_DEPTH_MAX];   // what is recorded for each: its own, unless a later step knows better
    size_t depth;
    bool is_whole;
    bool has_user_part;
} Walk;

void stack_walk(const Modules *modules, Process *process, Architecture architecture, const PerfRecord *record,
                Walk *walk);
