// The connections to some nodes, each through an ssh of its own to a relay (relay.h). What befalls one node
// holds up no other. It takes over the process's signals.
#pragma once

#include "base/error.h"
#include "collect/job/wire.h"

typedef enum { NODE_CONNECTING, NODE_READY, NODE_RUNNING, NODE_ENDED, NODE_FAILED } NodeState;

typedef struct {
    guint index;
    const char *name;
    NodeState state;
    int status;       // of its command, once it has ended
    char *last_words; // the last line of its errors, or of ssh's; NULL if there was none

    // What its time of day is ahead of ours, give or take.
    int64_t ahead_ns;
    uint64_t clock_error_ns;
} Node;

// Either may be NULL.
typedef struct {
    // A message of a recording. If this fails, so does the node.
    bool (*received)(const Node *node, const WireMessage *message, void *context, GError **error);
    void (*failed)(const Node *node, const char *cause, void *context);
    void *context;
    bool names_lines; // that the nodes print
} FleetListener;

typedef struct Fleet Fleet;

// `names` must outlive it.
Fleet *fleet_new(char **names, uint64_t patience_ns, FleetListener listener);
// Hangs up on all.
void fleet_free(Fleet *fleet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fleet, fleet_free)

const Node *fleet_node(const Fleet *fleet, guint index);

// Waits until each node is ready or has failed, and gives all the same order at once. `words` ends with NULL.
void fleet_start(Fleet *fleet, const char *kind, char **words);

// Waits for a moment. False once no node runs. A first signal stops the nodes, and a second hangs up.
bool fleet_wait(Fleet *fleet);
// The last that came, or 0.
int fleet_signal(const Fleet *fleet);
