#include "tasks/profile/call_tree.h"

typedef struct {
    Profile *profile;
    IntMap children; // (parent, function) to node
    IntMap reached;  // a stack to (whether it is whole, node)
    GArray *pending; // of Id: stacks on the way down to one
} Builder;

static guint child_of(Builder *builder, guint parent, Function *function, bool is_inlined)
{
    uint64_t key = int_map_pair(parent, function->index);
    guint child = (guint)int_map_get(&builder->children, key);
    if (!child) {
        child = builder->profile->nodes->len;
        g_array_append_vals(builder->profile->nodes,
                            &(CallNode){ function, parent, .is_inlined = is_inlined }, 1);
        int_map_set(&builder->children, key, child);
    }
    return child;
}

static guint node_of_stack(Builder *builder, Id stack, bool *is_whole)
{
    const Recording *recording = builder->profile->recording;
    uint64_t known = int_map_pair(true, 0), found;
    g_array_set_size(builder->pending, 0);
    for (; stack && !(found = int_map_get(&builder->reached, stack));
         stack = recording_stack(recording, stack)->parent)
        g_array_append_val(builder->pending, stack);
    if (stack)
        known = found;

    guint node = (guint)known;
    *is_whole = known >> 32;
    for (guint i = builder->pending->len; i-- > 0;) {
        stack = g_array_index(builder->pending, Id, i);
        Id frame = recording_stack(recording, stack)->frame;
        Levels levels = functions_of_frame(builder->profile->functions, frame);
        for (guint level = 0; level < levels.count; level++)
            node = child_of(builder, node, levels.levels[level].function, level > 0);
        *is_whole &= frame != 0;
        int_map_set(&builder->reached, stack, int_map_pair(*is_whole, node));
    }
    return node;
}

static void add_self(Profile *profile, guint index, double weight, uint64_t samples)
{
    CallNode *node = profile_node(profile, index);
    node->self += weight;
    node->total += weight;
    node->samples += samples;
    if (node->function) {
        node->function->self += weight;
        node->function->samples += samples;
    }
}

static int lighter_first(const void *a, const void *b, void *profile)
{
    return COMPARE(profile_node(profile, *(const guint *)a)->total,
                   profile_node(profile, *(const guint *)b)->total);
}

static void sum_and_link(Profile *profile)
{
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(guint), profile->nodes->len);
    for (guint index = profile->nodes->len - 1; index > 0; index--) {
        const CallNode *node = profile_node(profile, index);
        profile_node(profile, node->parent)->total += node->total;
        profile_node(profile, node->parent)->samples += node->samples;
        g_array_append_val(order, index);
    }
    g_array_sort_with_data(order, lighter_first, profile);
    ARRAY_FOR_EACH(const guint, index, order) {
        CallNode *node = profile_node(profile, *index), *parent = profile_node(profile, node->parent);
        node->next_sibling = parent->first_child;
        parent->first_child = *index;
    }
}

guint call_tree_next(const Profile *profile, guint index, int *depth)
{
    const CallNode *node = profile_node(profile, index);
    if (node->first_child) {
        ++*depth;
        return node->first_child;
    }
    for (; node->function && !node->next_sibling; --*depth)
        node = profile_node(profile, node->parent);
    return node->next_sibling;
}

void call_tree_walk(const Profile *profile, CallStepVisitor *visit, void *context)
{
    for (guint index = profile_node(profile, 0)->first_child; index;) {
        const CallNode *node = profile_node(profile, index);
        visit(node, true, context);
        for (index = node->first_child; !index && node->function;
             node = profile_node(profile, node->parent)) {
            visit(node, false, context);
            index = node->next_sibling;
        }
    }
}

// A function that recurses counts once for each stack.
static void add_to_total(const CallNode *node, bool enters, G_GNUC_UNUSED void *context)
{
    Function *function = node->function;
    if (enters && !function->on_path) {
        function->total += node->total;
        function->inlined += node->is_inlined ? node->total : 0;
    }
    function->on_path += enters ? 1 : -1;
}

void call_tree_build(Profile *profile)
{
    g_autoptr(GArray) pending = g_array_new(false, false, sizeof(Id));
    Builder builder = { profile, .pending = pending };
    g_array_set_size(profile->nodes, 1);
    ARRAY_FOR_EACH(const Tally, stack, profile->stacks.all) {
        bool is_whole;
        add_self(profile, node_of_stack(&builder, (Id)stack->id, &is_whole), stack->weight, stack->samples);
        profile->whole_samples += is_whole ? stack->samples : 0;
    }
    ARRAY_FOR_EACH(const Unsampled, row, profile->unsampled)
        add_self(profile, child_of(&builder, 0, functions_stand_in(profile->functions, row->name), false),
                 row->weight, 0);
    int_map_clear(&builder.reached);
    int_map_clear(&builder.children);
    sum_and_link(profile);
    call_tree_walk(profile, add_to_total, NULL);
}
