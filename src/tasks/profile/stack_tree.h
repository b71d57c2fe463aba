// A profile's stacks as the tree that they are, so that callers which many share are visited once.
#pragma once

#include "tasks/profile/profile.h"

typedef struct {
    Id frame;     // 0 at the root of stacks that were cut short
    double self;  // the weight of the stack that ends here
    double total; // with those that go on from it
    bool enters;  // or else all under it has been visited
} StackStep;

typedef void StackStepVisitor(StackStep step, void *context);

// Depth first, with a step into each stack and a step out of it.
void stack_tree_walk(const Profile *profile, StackStepVisitor *visit, void *context);
