// The parts of the memory report. Each adds only the facts and tables that it has figures for.
#pragma once

#include "tasks/memory/study.h"

// Whether a metric of the set is of a cache or a TLB, and not of what lies beyond them.
bool is_cache_metric(const Metric *metric);
bool memory_add_caches(const Study *study, GError **error);

// `kind` is "ddr" or "hbm".
bool memory_add_bandwidth(const Study *study, const char *kind, GError **error);
bool memory_add_locality(const Study *study, GError **error);

// Samples the misses that reach memory, where the CPU and the user's privilege allow.
void memory_plan_traffic(const Catalogue *catalogue, const Machine *machine, Plan *plan, json_t *details);
bool memory_add_traffic(const Study *study, GError **error);

// What the kernel counts, on any machine and for any user.
void memory_plan_pages(Plan *plan);
bool memory_add_pages(const Study *study, GError **error);
// Each node with its CPUs and, if memory_plan_pages() was called, its memory.
bool memory_add_nodes(const Study *study, GError **error);
