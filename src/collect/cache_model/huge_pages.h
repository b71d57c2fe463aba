// How much memory a running process has, and where its pages are huge.
#pragma once

#include "base/common.h"

typedef struct {
    GArray *ranges;          // sorted
    uint64_t resident_bytes; // 0 if it is not known
    uint64_t next_look_ns;
} HugePages;

HugePages huge_pages_new(void);
void huge_pages_clear(HugePages *pages);

// Looks again, as often as a small share of the time allows. Any of its threads may stand for the process.
void huge_pages_update(HugePages *pages, uint32_t tid);

// The size of the page at an address; 0 if it is an ordinary one.
uint64_t huge_pages_at(const HugePages *pages, uint64_t address);
