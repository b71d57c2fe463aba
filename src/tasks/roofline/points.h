// The program, its functions, its loops and its marked regions, each with its work and its time. They are
// summed over threads, processes and the ranks of a job, and owe nothing to any one recording.
#pragma once

#include "recording/counted.h"
#include "recording/roofs.h"

// Bytes that move between a level of memory and the one inside it. Index 0 is not used. NaN is unknown.
typedef struct {
    double read[MEMORY_LEVELS], written[MEMORY_LEVELS];
} Traffic;

typedef struct Point Point;

// What is not known, or does not apply, is NULL or 0.
struct Point {
    const char *label; // of a region
    const char *function, *variant, *module;
    const char *file; // of a loop's statement, or of a function's declaration
    uint32_t line, last_line;
    const char *text;   // of a loop's line
    const char *offset; // of a loop that has no line, in its function
    Point *outer;       // a loop's function
    bool is_unoptimised, has_inner_loop;

    WorkRecord work;
    uint64_t
        unseen_flops; // that counters saw in code whose instructions are not known; they are not in `work`
    Traffic traffic;  // of the accesses that were traced
    double accesses, traced_accesses;

    uint64_t samples;
    uint64_t time_ns[TIME_KIND_COUNT];
    uint64_t looped_ns; // the part of a function's counted time that was in loops
    uint64_t calls;     // of a region
    // Its CPU time of every kind, and the longest that any one rank took over its part of that by the clock.
    double busy_ns, wall_ns;
};

typedef enum { POINTS_OF_REGIONS, POINTS_OF_FUNCTIONS, POINTS_OF_LOOPS, POINT_KINDS } PointKind;

typedef struct {
    bool is_estimated; // from counters
    guint hosts;
    Point program;
    GPtrArray *lists[POINT_KINDS]; // of Point *
    GHashTable *by_key[POINT_KINDS];
    GStringChunk *texts;
} Points;

Points *points_new(void);
void points_free(Points *points);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Points, points_free)

// The point of that kind and key, which is made of zeros if there is none yet.
Point *points_find(Points *points, PointKind kind, const char *key);
// A copy that lasts as long as the points. NULL stays NULL.
const char *points_text(Points *points, const char *text);
// Longest first.
void points_sort(Points *points);

static inline uint64_t work_flops(const WorkRecord *work)
{
    return work->double_flops + work->single_flops + work->half_flops;
}

static inline uint64_t point_flops(const Point *point)
{
    return work_flops(&point->work) + point->unseen_flops;
}

// Its time in the program's own code: the part that was counted, if any of it was.
static inline uint64_t point_time_ns(const Point *point)
{
    return point
        ->time_ns[point->time_ns[TIME_COUNTED] || point->work.instructions ? TIME_COUNTED : TIME_NATIVE];
}

// Adds one rank's time in it, during which so many of its threads were in it at once.
void point_add_busy_time(Point *point, double busy_ns, double threads);
// How many threads of one host were in it at once, and so shared the roofs. At least 1.
double point_threads(const Point *point, const Points *points);

// Of all its accesses, and unknown if too few of them were traced.
Traffic point_traffic(const Point *point);
void traffic_add(Traffic *sum, const Traffic *traffic, double times);
