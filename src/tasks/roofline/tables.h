// What a roofline report is made of.
#pragma once

#include "tasks/roofline/position.h"
#include "tasks/roofline/survey.h"

// facts.c
void add_program_facts(const RoofSurvey *survey, Report *report);
void add_roof_facts(const RoofSurvey *survey, Report *report);
void add_roofline_notes(const RoofSurvey *survey, Report *report);
// Once the tables are there.
void add_roofline_summary(bool of_regions, Report *report);

// tables.c
void add_regions_table(const Points *points, const Roofs *roofs, Report *report);
void add_function_points_table(const Points *points, const Roofs *roofs, Report *report);
void add_loops_table(const Points *points, const Roofs *roofs, Report *report);

// chart.c. `points` may be NULL.
void add_chart_table(const Points *points, const Roofs *roofs, bool shows_regions, Report *report);
Table *add_roofs_table(const Roofs *roofs, Report *report);
// As in "FP64 scalar" and "DRAM".
const char *roof_title(RoofKind kind);

// Counters give estimates of what the translator counts.
static inline Method flops_method(const Points *points)
{
    return points && points->is_estimated ? METHOD_SAMPLED : METHOD_COUNTED;
}

static inline Method mix_method(const Points *points)
{
    return points && points->is_estimated ? METHOD_MODELLED : METHOD_COUNTED;
}

static inline Cell cell_bound(const Position *position)
{
    return cell_text(position->is_bounded ? roof_name(position->bound) : NULL);
}

#define RATE_MEANING "Floating-point operations a second of CPU time: the speed of one busy thread."
#define INTENSITY_MEANING "FLOPs for each byte that its instructions load and store."
#define BOUND_MEANING "The roof under which its work would take longest: arithmetic, or a level of memory."
#define HEADROOM_MEANING "How many times faster it would be at that roof."
