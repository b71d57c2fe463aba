// The traffic of the hosts' network links and RDMA ports.
#pragma once

#include "recording/readings.h"
#include "tasks/hpc_perf/world.h"

typedef GArray Links;

Links *links_new(void);
void links_add_host(Links *links, const RankPart *part, const Readings *readings, Report *report);
void links_add_table(Links *links, Report *report);
