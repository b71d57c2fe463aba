// A profile's tree of calls, in which inlined functions have nodes too.
#pragma once

#include "tasks/profile/profile.h"

// Sets `nodes`, `whole_samples` and the functions' sums from `stacks` and `unsampled`.
void call_tree_build(Profile *profile);

// The node after `index` in depth-first order, or 0 at the end. `depth` follows it, and starts at -1.
guint call_tree_next(const Profile *profile, guint index, int *depth);

typedef void CallStepVisitor(const CallNode *node, bool enters, void *context);

// Depth first, with a step into each node and a step out of it.
void call_tree_walk(const Profile *profile, CallStepVisitor *visit, void *context);
