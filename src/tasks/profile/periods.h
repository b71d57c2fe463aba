// The translator's counts are kept by the period, so a report of them is of whole periods: part of a period's
// time beside all of its work would give a wrong speed.
#pragma once

#include "tasks/task.h"

static inline bool recording_is_translated(const Recording *recording)
{
    return recording_id_limit(recording, RECORD_BLOCK) > 1;
}

static inline Query query_of_whole_periods(Query query)
{
    query.from_ns -= query.from_ns % COUNTS_PERIOD_NS;
    if (query.to_ns <= UINT64_MAX - COUNTS_PERIOD_NS)
        query.to_ns = (query.to_ns + COUNTS_PERIOD_NS - 1) / COUNTS_PERIOD_NS * COUNTS_PERIOD_NS;
    return query;
}

// Makes a report's facts say which time it covers.
static inline void restate_time_range(Query query, Report *report)
{
    uint64_t to_ns = MAX(query.from_ns, MIN(query.to_ns, query.recording->elapsed_ns));
    report_find_fact(report, "from_s")->value = cell_duration(query.from_ns);
    report_find_fact(report, "elapsed_s")->value = cell_duration(to_ns - query.from_ns);
}
