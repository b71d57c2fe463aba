// The parts of the report, each from a world that has been read.
#pragma once

#include "tasks/hpc_perf/trace.h"

// How many rows the text report shows of a ranking.
enum { TEXT_ROWS = 10 };

// The times, the efficiencies, and the sentence that sums them up.
void add_efficiency_facts(const World *world);
void add_time_table(const World *world);
// Many ranks are also put in groups of like ones.
void add_rank_tables(const World *world, const Args *args);
// Names the ranks that left no data, and those that ended early.
void add_absences(const World *world);
void add_call_tables(const World *world, const Args *args);
void add_pair_tables(const World *world, const Args *args);
void add_region_tables(const World *world);

void add_wait_tables(const Trace *trace, Period period, guint worst_count);

// A thread's time on the critical path.
typedef struct {
    const Track *track;
    Period period;
} Leg;

// Of Leg, in order.
GArray *critical_path_find(const Trace *trace, Period period);
// It also tells each rank its part of the path.
void add_critical_path_table(const Trace *trace, const GArray *path, Period period);

void add_text_timeline(const Trace *trace, Period period, const Args *args);
// `path` may be NULL.
void add_timeline_tables(const Trace *trace, const GArray *path, Period period, const Args *args);

// clang-format off
// What tells one place from another, and lets the browser link to it.
#define PLACE_COLUMNS                                                 \
    { "function", "Function", UNIT_FUNCTION, .detail = true },        \
    { "module", "Module", UNIT_PATH, .detail = true },                \
    { "file", "File", UNIT_PATH, .detail = true },                    \
    { "line", "Line", UNIT_ID, .detail = true }
#define PLACE_CELLS(place)                                                             \
    cell_text((place).function), cell_text((place).module), cell_text((place).file),   \
    (place).line ? cell_count((place).line) : cell_missing()

// The mean of the ranks comes first, as the table's main value.
#define SPREAD_COLUMNS(method)                                                                   \
    { "mean_s", "Mean", UNIT_SECONDS, method, .meaning = "The mean of all ranks' times." },      \
    { "least_s", "Least", UNIT_SECONDS, method, .if_room = true, .meaning = "Of any rank." },    \
    { "most_s", "Most", UNIT_SECONDS, method, .meaning = "Of any rank." },                       \
    { "most_rank", "In rank", UNIT_ID, .if_room = true, .meaning = "The rank that has most." }
#define SPREAD_CELLS(world, spread)                                                              \
    cell_number(world_mean(world, (spread).sum)),                                                \
    if_several(world, spread_least(&(spread), (world)->ranks->len)),                             \
    if_several(world, spread_most(&(spread))),                                                   \
    if_several(world, spread_most_rank(&(spread)))
// clang-format on

// For what says nothing of a single rank.
static inline Cell if_several(const World *world, double number)
{
    return cell_number(world->ranks->len > 1 ? number : NAN);
}

static inline Cell cell_if(bool is_known, double number)
{
    return cell_number(is_known ? number : NAN);
}
