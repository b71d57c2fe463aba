#include "tasks/roofline/points.h"

#include <math.h>

// The rest of a point's accesses are taken to be like those that were traced.
#define TRACED_SHARE_LEAST 0.5

Points *points_new(void)
{
    Points *points = g_new(Points, 1);
    *points = (Points){ .hosts = 1, .texts = g_string_chunk_new(64 * KIB) };
    for (PointKind kind = 0; kind < POINT_KINDS; kind++) {
        points->lists[kind] = g_ptr_array_new_with_free_func(g_free);
        points->by_key[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return points;
}

void points_free(Points *points)
{
    for (PointKind kind = 0; kind < POINT_KINDS; kind++) {
        g_ptr_array_unref(points->lists[kind]);
        g_hash_table_unref(points->by_key[kind]);
    }
    g_string_chunk_free(points->texts);
    g_free(points);
}

Point *points_find(Points *points, PointKind kind, const char *key)
{
    Point *point = g_hash_table_lookup(points->by_key[kind], key);
    if (!point) {
        g_ptr_array_add(points->lists[kind], point = g_new0(Point, 1));
        g_hash_table_insert(points->by_key[kind], g_strdup(key), point);
    }
    return point;
}

const char *points_text(Points *points, const char *text)
{
    return text ? g_string_chunk_insert(points->texts, text) : NULL;
}

static int longer_first(const void *first, const void *second)
{
    const Point *a = *(Point *const *)first, *b = *(Point *const *)second;
    return point_time_ns(a) != point_time_ns(b) ? COMPARE(point_time_ns(b), point_time_ns(a))
                                                : COMPARE(point_flops(b), point_flops(a));
}

void points_sort(Points *points)
{
    for (PointKind kind = 0; kind < POINT_KINDS; kind++)
        g_ptr_array_sort(points->lists[kind], longer_first);
}

void point_add_busy_time(Point *point, double busy_ns, double threads)
{
    point->busy_ns += busy_ns;
    point->wall_ns = fmax(point->wall_ns, busy_ns / fmax(threads, 1));
}

static double own_threads(const Point *point, const Points *points)
{
    return fmax(1, point->busy_ns / point->wall_ns / points->hosts);
}

// The program's is the mean over its FLOPs.
double point_threads(const Point *point, const Points *points)
{
    if (point != &points->program)
        return own_threads(point->outer ? point->outer : point, points);
    double sum = 0, flops = 0;
    POINTERS_FOR_EACH(const Point, function, points->lists[POINTS_OF_FUNCTIONS]) {
        sum += (double)point_flops(function) * own_threads(function, points);
        flops += (double)point_flops(function);
    }
    return fmax(1, sum / flops);
}

void traffic_add(Traffic *sum, const Traffic *traffic, double times)
{
    for (int level = 1; level < MEMORY_LEVELS; level++) {
        sum->read[level] += times * traffic->read[level];
        sum->written[level] += times * traffic->written[level];
    }
}

Traffic point_traffic(const Point *point)
{
    double share = point->traced_accesses / point->accesses;
    Traffic traffic = { 0 };
    traffic_add(&traffic, &point->traffic, share >= TRACED_SHARE_LEAST ? 1 / share : NAN);
    return traffic;
}
