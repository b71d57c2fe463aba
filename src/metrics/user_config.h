// Configs as users give them: files, and the words of --metrics.
#pragma once

#include "metrics/catalogue.h"

// The origins of metrics that come from no file.
#define RECORDING_ORIGIN "the recording"
#define METRICS_OPTION "--metrics"

// YAML, JSON or INI, or a vendor's table.
bool user_config_add_file(Catalogue *catalogue, const char *path, GError **error);

// `text` is as in core/NotTaken="0x4300C2-0x4300C4",ipc. The metrics that it defines or names are added to
// `named`.
bool user_config_add_metrics(Catalogue *catalogue, const char *text, GPtrArray *named, GError **error);

// Whether it comes from one of these.
bool metric_is_users(const Metric *metric);
// Whether it is one of AMDuProfSys's sets or Sonde's own, which a CPU's config may lack.
bool set_is_usual(const char *name);
