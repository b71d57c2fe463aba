// A report's table `metrics` in Prometheus's text format, as node_exporter's textfile collector reads it.
//
// Each is a gauge sonde_NAME_UNIT in base units. Its labels are its own name, as `metric`, its `scope` and
// any other key column. sonde_coverage_ratio has the same labels. What is missing or impossible is left out.
#pragma once

#include "report/report.h"

bool prometheus_has_metrics(const Report *report);
void render_prometheus(const Report *report, FILE *out);
