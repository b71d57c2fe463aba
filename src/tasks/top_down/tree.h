// A CPU's pipeline tree and the rates beside it, made from its config: no CPU is known here.
// docs/top-down.md describes the keys.
#pragma once

#include "metrics/gauge.h"

typedef struct Node Node;

// A node of the tree, or a rate.
struct Node {
    const Metric *metric;
    const char *name;
    const char *core_type; // NULL unless the CPU has several
    const Node *parent;
    guint depth;
    const json_t *shared[2]; // what is said of its like on any CPU
    bool is_chosen;          // by --profile-level

    // As last read. A node's value is its share of all slots.
    Figure figure;
    bool is_approximate;
    bool is_on_path; // to the bottleneck
};

typedef struct {
    GPtrArray *nodes;      // of Node *, depth first, and by type of core
    GPtrArray *rates;      // of Node *
    GPtrArray *totals;     // of Node *: cycles, instructions and their quotient
    bool is_narrowed;      // to a branch
    const char *unmatched; // the branch that --profile-level numbers, if this CPU has none; or NULL
    const char *doubt;     // why all that was last read says nothing of the work, as a clause; or NULL
    json_t *glossary;
} Tree;

// `level` is as --profile-level takes it. The catalogue must outlive the tree.
Tree *tree_new(const Catalogue *catalogue, const char *level, GError **error);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

// The chosen nodes, rates and totals, as Node *.
GPtrArray *tree_chosen(const Tree *tree);
// All that reading them takes, as const Metric *.
GPtrArray *tree_metrics(const Tree *tree, const Catalogue *catalogue);

// The node or rate that a user means by `name`; a usage error if there is none.
const Node *tree_find(const Tree *tree, const char *name, GError **error);
// The first chosen one whose key `sample` is `event`, or NULL.
const Node *tree_find_sampler(const Tree *tree, const char *event);

// The panel's catalogue must be the tree's. Returns whether any chosen node has a value.
bool tree_read(Tree *tree, Panel *panel, const Readings *readings);

// A key of the node's metric or else of the glossary; NULL if neither has it.
const char *node_text(const Node *node, const char *key);
bool node_flag(const Node *node, const char *key);
// The same from the nearest node that has it, going up.
const char *node_inherited_text(const Node *node, const char *key);

bool nodes_are_siblings(const Node *a, const Node *b);
// Whether any that is chosen has a value. `nodes` is of Node *.
bool nodes_have_values(const GPtrArray *nodes);
