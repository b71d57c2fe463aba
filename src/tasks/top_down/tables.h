// A tree that has been read, as a report's facts and tables.
#pragma once

#include "tasks/task.h"
#include "tasks/top_down/tree.h"

void add_totals(const Tree *tree, Report *report);
// Unless `is_measured`, it has no rows.
void add_tree_table(const Tree *tree, bool is_measured, Report *report);
void add_rates_table(const Tree *tree, Report *report);
// Level 1 over time. It leaves the tree as of the last window.
bool add_timeline_table(const Query *query, Tree *tree, Panel *panel, Report *report, GError **error);
