// The tables of a report on locality.
#pragma once

#include "tasks/numafast/flows.h"

// Columns are declared as sampled, and take the method of the flows.
Table *flows_add_table(const Flows *flows, Report *report, const char *id, const char *title, View view,
                       const Column *columns);

// nodes.c
void add_matrix_table(const Flows *flows, Report *report);
void add_nodes_table(const Flows *flows, Report *report);
// A node's own readings, and the share of its CPUs' time that was idle or NaN.
typedef struct {
    Subject memory;
    double idle_share;
} NodeUse;
// By node. Free with g_free().
NodeUse *node_uses(const Flows *flows);

// owners.c
void add_owner_tables(const Flows *flows, Report *report);

// remedies.c
void add_remedies_table(const Flows *flows, Report *report);

// first_touch.c
bool add_first_touch_table(const Flows *flows, Report *report, GError **error);

// clang-format off
#define SCORE_COLUMN { "score", "Score", UNIT_FACTOR, METHOD_SAMPLED, \
    .meaning = "1 if all the accesses were local, and 0 if all went the machine's greatest distance." }
#define SHARE_COLUMN { "share", "Accesses", UNIT_RATIO, METHOD_SAMPLED, .meaning = "Its share of all the accesses." }
#define REMOTE_COLUMN { "remote_share", "Remote", UNIT_RATIO, METHOD_SAMPLED, \
    .meaning = "The share of its accesses that went to another node." }
#define SPLIT_COLUMNS(is_detail) \
    { "local_share", "Local", UNIT_RATIO, METHOD_SAMPLED, .detail = is_detail, \
      .meaning = "The share of its accesses that stayed in the CPU's node." }, \
    { "cross_die_share", "Other die", UNIT_RATIO, METHOD_SAMPLED, .detail = is_detail, \
      .meaning = "The share that went to another node of the same socket." }, \
    { "cross_socket_share", "Other socket", UNIT_RATIO, METHOD_SAMPLED, .detail = is_detail, \
      .meaning = "The share that went to another socket." }
#define BASIS_COLUMN { "samples", "Samples", UNIT_COUNT, .detail = true, .meaning = "How many samples the figures rest on." }
#define PID_COLUMN { "pid", "PID", UNIT_ID, .key = true }
#define COMMAND_COLUMN { "command", "Command", UNIT_TEXT, .key = true }

#define SHARE_CELL(flows, reach) cell_number((reach)->all / (flows)->total.all)
#define SPLIT_CELLS(reach) cell_number((reach)->local / (reach)->all), \
    cell_number((reach)->other_die / (reach)->all), cell_number((reach)->other_socket / (reach)->all)
// clang-format on
