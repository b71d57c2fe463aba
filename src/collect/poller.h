// Keeps the clock for a plan's sources, and flushes what they read. Times are monotonic unless said
// otherwise.
#pragma once

#include "collect/source.h"

typedef struct Poller Poller;

// With no source in the plan, it does nothing.
Poller *poller_new(const SourceParts *parts, GError **error);
void poller_free(Poller *poller);

// Adds the paths of what the sources want preloaded into the workload.
void poller_list_libraries(const Poller *poller, GPtrArray *paths);

void poller_start(Poller *poller, uint64_t origin_ns);
// UINT64_MAX if there will be none.
uint64_t poller_next_tick_ns(const Poller *poller);
// Polls if a tick is due.
void poller_tick(Poller *poller, uint64_t now_ns);
// Polls for the last time, and closes the sources.
void poller_finish(Poller *poller);

// The time since the origin that the readings on disk cover; UINT64_MAX with no source.
uint64_t poller_flushed_ns(const Poller *poller);
