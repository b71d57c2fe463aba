// `sonde counters`: metrics from hardware and software counters, with AMDuProfSys's options.
#pragma once

#include "tasks/task.h"

extern const Task counters_task;

// The raw config for the metrics that the options choose.
json_t *counters_raw_config(const Args *args, const Machine *machine, GError **error);

// What --system-info shows.
Report *counters_system_info(const Args *args, const Machine *machine, GError **error);
// What `sonde counters list` shows.
Report *counters_list(const Args *args, const Machine *machine, GError **error);
// What --enable-irperf says.
const char *counters_irperf_state(const Machine *machine);
