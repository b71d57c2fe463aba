// Each function's CPU time in each rank, from samples.
#pragma once

#include "tasks/hpc_perf/world.h"

typedef struct HotFunctions HotFunctions;

HotFunctions *hot_functions_new(const World *world);
void hot_functions_free(HotFunctions *functions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HotFunctions, hot_functions_free)

bool hot_functions_add_part(HotFunctions *functions, const RankPart *part, const Args *args, GError **error);

// After the last part: tells each rank which of its functions stand out.
void hot_functions_finish(HotFunctions *functions);

// Adds nothing if nothing was sampled.
void hot_functions_add_table(HotFunctions *functions);
