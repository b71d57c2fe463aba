// --locate: the functions and lines behind a node, from samples of its event that were taken in the same run.
#pragma once

#include "tasks/task.h"
#include "tasks/top_down/tree.h"

// The bottleneck is not known before the run, so it samples the events of several nodes. Unless `can_count`,
// it samples time.
bool locate_plan(const Args *args, const Machine *machine, const Catalogue *catalogue, const Tree *tree,
                 bool can_count, Plan *plan, GError **error);

typedef struct {
    const char *place; // the hottest function and line, or NULL
    const char *hint;  // how to find or narrow that, or NULL
} Location;

// Adds the tables `functions` and `lines` if the recording has samples: for the node of --locate-node, or
// else for `verdict`, which may be NULL. `location` is of the verdict, and its texts are the report's.
bool locate_report(const Query *query, const Tree *tree, const Node *verdict, Report *report,
                   Location *location, GError **error);
