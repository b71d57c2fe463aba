// What x86's hardware says of a sampled access: AMD's IBS registers, and the kernel's `data_src`.
#pragma once

#include "collect/perf_record.h"
#include "recording/records.h"

// The AccessFlags that follow from what served an access.
static inline uint32_t served_flags(Served served)
{
    bool is_remote = served == SERVED_REMOTE_CACHE || served == SERVED_REMOTE_MEMORY;
    bool left_caches = is_remote || served == SERVED_MEMORY;
    return (served > SERVED_L1 && served != SERVED_DEVICE ? ACCESS_L1_MISS : 0) |
           (left_caches ? ACCESS_LLC_MISS : 0) | (is_remote ? ACCESS_REMOTE : 0);
}

// `raw` is a sample's PERF_SAMPLE_RAW. False unless it is of a load or store at a known instruction.
bool ibs_read_access(Cursor raw, PerfAccess *access);

// Sets the level and the flags. False if it is known to be of no load or store.
bool data_source_read_access(uint64_t data_source, PerfAccess *access);
