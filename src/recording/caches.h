// The data caches that a recording's misses were modelled for. It is kept in the details of a session.
#pragma once

#include "machine/machine.h"
#include "recording/records.h"

typedef struct {
    uint64_t bytes;
    uint32_t ways;
} CacheShape;

// Each core has all levels but the last to itself.
typedef struct {
    uint32_t line_bytes;
    uint32_t level_count; // 2 or 3
    CacheShape levels[CACHE_LEVELS_MAX];
    uint32_t cpus;
    uint32_t last_level_cpus; // that share one cache of the last level
    uint32_t tlb_entries;     // of the TLB whose misses walk the page tables
    uint32_t page_bytes;
    bool is_assumed; // the kernel does not describe the caches
} CacheGeometry;

CacheGeometry cache_geometry_of_machine(const Machine *machine);

// Replaces the levels with those of a text such as "48K:12,1M:16,32M:16": the size and the ways of each.
bool cache_geometry_parse(const char *text, CacheGeometry *geometry, GError **error);

void cache_geometry_save(const CacheGeometry *geometry, json_t *details);
// False if there is none, or it is damaged.
bool cache_geometry_load(const json_t *details, CacheGeometry *geometry);
