// One line of `perf stat -x`:
//
//   [TIME] [PLACE [CPUS]] COUNT UNIT EVENT [CGROUP] [VARIANCE%] [RUNNING PERCENT [METRIC UNIT]]
//
// perf quotes nothing, so the separator may also stand inside an event or, as a decimal comma, a number.
#pragma once

#include "base/common.h"
#include "recording/records.h"

enum { STAT_LINE_BYTES_MAX = 4096, STAT_SEPARATOR_BYTES_MAX = 8 };

typedef enum {
    STAT_LINE_FOREIGN, // not perf's
    STAT_LINE_IDLE,    // perf's, with no count: a comment, a metric, a place where the event has no CPU
    STAT_LINE_ROW,
    STAT_LINE_AMBIGUOUS, // a row whose count is like "1,234"
} StatLine;

typedef enum { STAT_COUNTED, STAT_NOT_COUNTED, STAT_NOT_SUPPORTED } StatOutcome;

// A part of the line.
typedef struct {
    const char *start;
    size_t size;
} StatField;

typedef struct {
    bool has_time;
    uint64_t time_ns; // when its interval ended
    StatField place;  // as in "CPU3", "S0-D0-C1" or "nginx-812"
    int cpu;          // or -1
    uint32_t tid;     // or 0
    StatOutcome outcome;
    double count;      // in `unit`, scaled up for the time that it did not run
    bool has_fraction; // as it is written
    StatField unit, event, cgroup;
    bool has_running; // people leave the next two out
    uint64_t running_ns;
    double percent;
} StatRow;

// It starts as zeros, and learns the separator from the first row that has all of perf's fields.
typedef struct {
    char separator[STAT_SEPARATOR_BYTES_MAX + 1];
} StatDialect;

// Changes `line`, and `row` points into it.
StatLine stat_row_parse(StatDialect *dialect, char *line, StatRow *row);

// What turns a count of this row into nanoseconds, joules or events; 0 for a unit that is not known.
double stat_row_factor(const StatRow *row);

// The reading whose value is `count` and whose coverage is the row's. Its time and series are left 0.
ReadingRecord stat_row_reading(const StatRow *row, double count);

// As a clause in lower case.
const char *stat_outcome_reason(StatOutcome outcome);
