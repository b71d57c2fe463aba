// The tasks that `run` is made of. Each plans and reports as it would alone, with options that make it cheap.
#pragma once

#include "tasks/task.h"

// One plan for all that this machine and target allow.
Plan *members_plan(const Args *args, const Machine *machine, GError **error);
void members_leave_host(Plan *plan);

// The reports of those that a recording holds, with their findings.
typedef struct {
    GPtrArray *reports; // of Report *
    Recording *rank;    // of a job: the one rank that all but `hpc-perf` report on
    guint rank_number;
} Members;

// It fails only without a profile: why another member has no report is a note in `report`.
Members *members_report(const Query *query, Report *report, GError **error);
void members_free(Members *members);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Members, members_free)

// What `hotspot --function` gives.
bool members_report_function(const Query *query, Report *report, GError **error);

// An empty report if that task has none, so that all its figures are missing.
const Report *members_find(const Members *members, const Task *task);

// Copies what the members measured into `report`, under the names of member_table_id().
void members_adopt(const Members *members, const Query *query, Report *report);
// Whether they have left `report` enough samples to name its hot functions.
bool members_have_profile(const Report *report);
// NULL if `table_id` is.
const char *member_table_id(const Report *member, const char *table_id, Report *report);
