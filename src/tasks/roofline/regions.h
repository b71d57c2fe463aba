// The points of the regions that a program marked with roofline_events.h.
#pragma once

#include "tasks/roofline/code_map.h"

// The recording's other points must have their traffic and their busy time.
bool regions_add(const Query *query, const Profile *profile, CodeMap *map, Points *points, GError **error);
