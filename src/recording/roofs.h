// The fastest that a machine does arithmetic and moves data, as a session's details keep it under "roofs".
#pragma once

#include "base/document.h"
#include "machine/caches.h"

// Each precision's three are in the same order, as are each level's two.
typedef enum {
    ROOF_FP64,        // the widest vectors, with multiply-add where there is one
    ROOF_FP64_VECTOR, // the same with additions and multiplications apart
    ROOF_FP64_SCALAR, // likewise, one number at a time
    ROOF_FP32,
    ROOF_FP32_VECTOR,
    ROOF_FP32_SCALAR,
    ROOF_L1,       // bytes read
    ROOF_L1_MIXED, // bytes read and written, in the mix that is fastest
    ROOF_L2,
    ROOF_L2_MIXED,
    ROOF_L3,
    ROOF_L3_MIXED,
    ROOF_DRAM,
    ROOF_DRAM_MIXED,
    ROOF_COUNT,
} RoofKind;

// The caches, and then DRAM.
enum { MEMORY_LEVELS = CACHE_LEVELS + 1, LEVEL_DRAM = CACHE_LEVELS };

static inline RoofKind roof_of_level(int level)
{
    return (RoofKind)(ROOF_L1 + 2 * level);
}

typedef struct {
    double per_s;          // of all its threads together; NaN if it was not measured
    uint64_t bytes;        // the memory that each thread went through
    char instructions[16]; // the set that was fastest
} Roof;

typedef struct {
    guint threads; // in `all`
    Roof one[ROOF_COUNT], all[ROOF_COUNT];
    guint vector_bytes; // the width past which wider vectors gain little here
    bool has_fma;
    uint64_t cache_bytes[CACHE_LEVELS]; // 0 if unknown
    double other_load;                  // the share of the CPUs' time that went to something else meanwhile
    int64_t measured_s;                 // since 1970
} Roofs;

static inline bool roofs_were_disturbed(const Roofs *roofs)
{
    return roofs->other_load > 0.1;
}

// As in "fp64_scalar" and "dram".
const char *roof_name(RoofKind kind);

// None is measured.
Roofs roofs_none(void);

json_t *roofs_to_json(const Roofs *roofs);
// False, with none measured, if `json` is NULL or damaged.
bool roofs_from_json(const json_t *json, Roofs *roofs);
