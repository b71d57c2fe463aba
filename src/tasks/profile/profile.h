// One event's samples, summed by stack, function and thread. A sample weighs as much as its period.
#pragma once

#include "tasks/profile/filter.h"
#include "tasks/profile/functions.h"
#include "tasks/profile/tally.h"

// With fewer samples, chance alone moves a rate or a share by a third.
enum { SAMPLES_FOR_A_FIGURE = 10 };

// A function, reached by one path of calls. Node 0 is above every root, and a parent precedes its children.
typedef struct {
    Function *function;
    guint parent;
    guint first_child; // children are in the order of their totals, largest first
    guint next_sibling;
    bool is_inlined;
    double self;
    double total;
    uint64_t samples; // in it and under it
} CallNode;

// CPU time that the kernel counted and no sample stands for.
typedef struct {
    const char *name;
    double weight;
} Unsampled;

typedef struct {
    const Recording *recording;
    Filter filter;
    const SessionEvent *event;
    CheckpointRecord totals;
    uint64_t cpu_doubt_ns; // see recording_cpu_doubt_ns()

    uint64_t samples;
    uint64_t other_samples; // of the other events
    uint64_t whole_samples;
    double sampled_weight;
    GArray *unsampled;         // of Unsampled
    double weight;             // of which shares are taken: sampled and unsampled
    double seconds_per_weight; // NaN if the event does not measure time

    Tallies stacks;  // by stack id
    Tallies threads; // by thread id
    Functions *functions;
    GArray *nodes; // of CallNode
} Profile;

Profile *profile_new(const Query *query, uint32_t event, GError **error);

// The same for samples of the caller's choosing, of which shares are then taken: add each, and finish.
Profile *profile_begin(const Query *query, uint32_t event);
void profile_add(Profile *profile, const SampleRecord *sample);
void profile_finish(Profile *profile);

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline CallNode *profile_node(const Profile *profile, guint index)
{
    return &g_array_index(profile->nodes, CallNode, index);
}

static inline Cell profile_share(const Profile *profile, double weight)
{
    return cell_number(weight / profile->weight);
}

static inline Cell profile_seconds(const Profile *profile, double weight)
{
    return cell_number(weight * profile->seconds_per_weight);
}

// The level in which a stack's samples were taken.
Level profile_innermost(const Profile *profile, Id stack);
