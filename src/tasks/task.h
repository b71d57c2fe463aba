// A task says what to record, and fills a report from a recording. It opens no device and prints nothing.
#pragma once

#include "machine/obstacle.h"
#include "recording/recording.h"
#include "report/report.h"
#include "tasks/args.h"

// Something that a task measures, for `sonde doctor`.
typedef struct {
    const char *what;
    Need need;
    const char *otherwise; // what the task does without it, or NULL
    // When it needs instructions decoded, which on x86-64 takes a library that may be missing.
    enum { DECODES_NEVER, DECODES_WITHOUT_COUNTERS, DECODES_ALWAYS } decodes;
} Feature;

// What a report is wanted of.
typedef struct {
    Recording *recording;
    const Args *args;
    uint64_t from_ns;
    uint64_t to_ns;
    enum {
        EXTENT_BRIEF, // a sub-report
        EXTENT_USUAL,
        EXTENT_FULL, // also what is for browsing: every stack, time series, listings
    } extent;
} Query;

// The time between sub-reports, or 0.
uint64_t query_interval_ns(const Query *query);

// For an option such as --pid, which sets the target of a recording and only narrows a later report: whether
// it narrows this one, and whether that leaves `number` in.
bool query_is_narrowed_by(const Query *query, const char *option);
bool query_takes(const Query *query, const char *option, int number);

// Opens the files of a task, which share the start of their names. A file lasts until the next is opened.
typedef struct FileMaker {
    FILE *(*open)(const struct FileMaker *maker, const char *suffix, GError **error);
} FileMaker;

typedef struct {
    const char *name;
    const char *title; // as in "Hotspot"
    const char *summary;
    const char *examples;
    const ParamGroup *const *groups;    // ends with NULL
    const ParamGroup *vendor_params[2]; // by ArgsKind: options whose names and letters go before all others
    bool draws_intervals;               // in its own tables, in place of sub-reports
    bool reports_jobs;                  // of all ranks at once: see recording/parts.h
    const Feature *features;            // ends with one that has no `what`
    Plan *(*plan)(const Args *args, const Machine *machine, GError **error);
    bool (*report)(const Query *query, Report *report, GError **error);
    // These may be NULL. The first serves `sonde TASK list`, in place of the events that can be sampled.
    Report *(*list)(const Args *args, const Machine *machine, GError **error);
    bool (*write_files)(const Query *query, const FileMaker *maker, GError **error);
    // After a report: writes what an option asks for in a format of another tool, where that option says.
    bool (*export)(const Query *query, GError **error);
    // For each rank of a job but the first on its host: takes out what would measure the host once more.
    void (*leave_host_to_others)(Plan *plan);
} Task;

// Ends with NULL.
extern const Task *const tasks[];

const Task *task_find(const char *name);

// Of ParamGroup *: the task's options, with `own` (or NULL) behind only the vendor's. `task` may be NULL.
GPtrArray *task_params(const Task *task, ArgsKind kind, const ParamGroup *own);

// Whether a recording is of that task, or has all that it needs.
bool task_is_held(const Task *task, Recording *recording);

// For all of the time that the options choose.
Query task_query(Recording *recording, const Args *args);

// The query's context and what the task makes of it, before any advice.
Report *task_answer(const Task *task, const Query *query, const char *title, GError **error);

// With findings, and with a sub-report for each interval.
Report *task_report(const Task *task, Recording *recording, const Args *args, bool is_full, GError **error);

// The sub-report of one interval, counted from 0.
Report *task_report_interval(const Task *task, Recording *recording, const Args *args, guint index,
                             GError **error);
