// Which points each instruction of one recording counts for.
//
// A loop's figures are its own, without those of the loops inside it. The machine loops that a compiler makes
// of one loop in the source are one point. Inlined code counts for its caller, unless it has a loop of its
// own: an accessor's loads mean nothing apart from the arithmetic that they feed.
#pragma once

#include "tasks/profile/profile.h"
#include "tasks/roofline/points.h"

typedef struct CodeMap CodeMap;

// Adds the work and the time of `counted` to the points, in which a block with FLOPs and no instructions has
// unseen FLOPs. All must outlive it. `source_folder` may be NULL.
CodeMap *code_map_new(Points *points, const Profile *profile, const Counted *counted,
                      const char *source_folder);
void code_map_free(CodeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeMap, code_map_free)

typedef struct {
    Point *function;
    Point *loop; // or NULL
} Home;

Home code_map_home(CodeMap *map, Id frame);

// Adds to all the points that an instruction counts for. `traffic` is NULL if its accesses were not traced.
void code_map_add_traffic(CodeMap *map, Id frame, double accesses, const Traffic *traffic);
