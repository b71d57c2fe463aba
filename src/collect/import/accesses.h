// Which of a perf.data's events are memory samples, and the nodes of the machine that recorded them.
#pragma once

#include "collect/accesses/page_nodes.h"
#include "collect/import/events.h"
#include "recording/accesses.h"

typedef struct {
    AccessPlan plan;
    AccessOrigin origin;
    MemoryBlocks blocks;
} ImportedAccesses;

// Whether the task reports on the stream of memory samples.
bool imported_accesses_serve(const char *task);

// Chooses the best source that the file has. `events` is of ImportedEvent, and `spe_attribute` may be -1.
ImportedAccesses imported_accesses_choose(const char *task, const PerfHeader *header, const GArray *events,
                                          int spe_attribute);
void imported_accesses_clear(ImportedAccesses *accesses);

// Saves the source and the nodes in a session's details.
void imported_accesses_describe(const ImportedAccesses *accesses, const PerfHeader *header, json_t *details);
