// Which part of the pipeline holds a program back, said only where the figures can bear it.
#pragma once

#include "report/report.h"
#include "tasks/top_down/tree.h"

// Marks the path to the bottleneck of each type of core, in a tree that has been read over `span_ns`, and
// sets the report's summary. Returns the node or rate that matters most, or NULL if nothing can be said.
const Node *verdict_reach(Tree *tree, uint64_t span_ns, Report *report);

// Call it once the tables `tree` and `rates` are there. `place` is the code behind `verdict`, or NULL; `hint`
// says how to find that, or is NULL.
void verdict_add_findings(const Tree *tree, uint64_t span_ns, const Node *verdict, const char *place,
                          const char *hint, Report *report);
