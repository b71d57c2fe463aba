// The accesses in a window of time, from the node of the CPU that made each to the node that holds its data.
#pragma once

#include "machine/numa.h"
#include "recording/statistics.h"
#include "tasks/profile/filter.h"

// Fewer samples than this make no score worth having.
enum { SAMPLES_LEAST = 50 };
// Memory that belongs to no known object is reported in areas of a huge page's size.
enum { AREA_SHIFT = 21 };

// How far some accesses went. Each is a sum of weights.
typedef struct {
    double all;
    double local, other_die, other_socket;
    double distance; // of weight times distance
    uint64_t samples;
} Reach;

// The arrays of these three are by node. Each starts with its Reach, so one order serves all.
typedef struct {
    Reach reach;
    uint32_t pid;
    const char *name;
    Subject subject;    // its readings, if it has any
    GPtrArray *workers; // of Worker *
    GPtrArray *areas;   // of Area *
    double *resident;   // the mean of its bytes
    double *peak;       // and their most
    double *ran;        // the weight of its timer samples
} Owner;

typedef struct {
    Reach reach;
    uint32_t tid;
    const char *name;
    Owner *owner;
    Subject subject;
    IntMap frames; // to Reach *
    uint64_t timer_samples, moves;
    int last_node;
    double ran[];
} Worker;

typedef struct {
    Reach reach;
    Id object;
    uint64_t start; // if it has no object
    double held[];
} Area;

typedef struct {
    const Query *query;
    Filter filter;
    Numa *numa;
    guint node_count;
    int least_distance, most_distance;
    AccessOrigin origin;
    Readings *readings;
    Method method; // METHOD_MODELLED where threads' time and resident pages stand in

    uint64_t wanted_samples, placed_samples; // of the stream, whatever the method
    Reach total;
    Reach *cells;      // by the CPU's node, and then the data's
    GPtrArray *owners; // of Owner *; these, their workers and their areas have the poorest locality first

    IntMap by_pid, by_task, by_thread, by_area;
} Flows;

Flows *flows_new(const Query *query, GError **error);
void flows_free(Flows *flows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flows, flows_free)

// Whether it is one that the score rests on. Its nodes are indexes, and -1 if they are unknown.
bool flows_judge(const Flows *flows, const AccessRecord *access, int *source, int *target);

void reach_add(Reach *sum, const Reach *more);
// For sorting pointers to what starts with a Reach: the most distance beyond local first.
int reach_poorer_first(const void *a, const void *b);

// From 1 for a mean distance that is the least of the machine's, to 0 for its greatest.
double flows_score_of(const Flows *flows, double distance);

static inline double flows_score(const Flows *flows, const Reach *reach)
{
    return flows_score_of(flows, reach->distance / reach->all);
}

static inline double reach_remote_share(const Reach *reach)
{
    return (reach->other_die + reach->other_socket) / reach->all;
}
