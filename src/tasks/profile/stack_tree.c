#include "tasks/profile/stack_tree.h"

typedef struct {
    double self, total;
    Id first_child, next_sibling;
    bool is_reached;
} Branch;

// By stack id. A parent's is lower than its children's.
static Branch *grow(const Profile *profile)
{
    Id limit = recording_id_limit(profile->recording, RECORD_STACK);
    Branch *branches = g_new0(Branch, limit);
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all)
        branches[stack->id] = (Branch){ stack->weight, stack->weight, .is_reached = true };
    for (Id id = limit; --id > 0;) {
        if (!branches[id].is_reached)
            continue;
        Branch *parent = &branches[recording_stack(profile->recording, id)->parent];
        branches[id].next_sibling = parent->first_child;
        parent->first_child = id;
        parent->total += branches[id].total;
        parent->is_reached = true;
    }
    return branches;
}

void stack_tree_walk(const Profile *profile, StackStepVisitor *visit, void *context)
{
    g_autofree Branch *branches = grow(profile);
    bool enters = true;
    for (Id id = branches[0].first_child; id;) {
        const StackRecord *stack = recording_stack(profile->recording, id);
        const Branch *branch = &branches[id];
        visit((StackStep){ stack->frame, branch->self, branch->total, enters }, context);
        if (enters) {
            enters = branch->first_child;
            id = enters ? branch->first_child : id;
        } else {
            enters = branch->next_sibling;
            id = enters ? branch->next_sibling : stack->parent;
        }
    }
}
