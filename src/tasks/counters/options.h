// AMDuProfSys's options. Where it gives a letter or a unit another meaning than the other tasks, its own
// holds.
#pragma once

#include "tasks/args.h"

extern const ParamGroup counters_collect_params;
extern const ParamGroup counters_report_params;
extern const ParamGroup counters_params;
