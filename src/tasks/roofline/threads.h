// How many threads of one recording were in each function at once.
#pragma once

#include "tasks/roofline/code_map.h"

// Gives the functions their busy time.
bool threads_estimate(const Query *query, const Profile *profile, CodeMap *map, GError **error);

// The times that threads spent in points, and from them how many took part in each.
typedef struct {
    Tallies times;  // by (a point's number, thread)
    IntMap numbers; // from a Point * to 1 more than its index in `points`
    GPtrArray *points;
} Attendance;

Attendance attendance_new(void);
void attendance_clear(Attendance *attendance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attendance, attendance_clear)
void attendance_add(Attendance *attendance, Point *point, Id thread, double time_ns);
// Gives the points their busy time. `crowds` is by Point *: the threads that were running, summed over its
// samples. A point has no more threads than that on average.
void attendance_conclude(const Attendance *attendance, const Tallies *crowds);
