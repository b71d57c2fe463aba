// Turns an image's counters into records.
#pragma once

#include "collect/translator/bursts.h"

typedef struct {
    Images *images;
    Writer *writer;
    Bursts *bursts;   // or NULL
    uint64_t time_ns; // the start of the period, since that of the recording
} Period;

// Writes what its counters, as they were last read, have grown by. Code that cannot be named yet waits. False
// if some has run that never can be.
bool counts_write(const Period *period, Image *image);
// Reads and writes the totals of its marked regions.
void counts_write_labels(const Period *period, Image *image);
// Takes all that it has counted so far for written.
void counts_skip(Image *image);
