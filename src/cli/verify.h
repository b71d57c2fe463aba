// `sonde doctor --verify`: metrics held against work whose totals are known. It knows no CPU: a metric's
// `verify` is a formula for what it must read, over the totals of collect/known_work/.
#pragma once

#include "metrics/catalogue.h"
#include "tasks/task.h"

// Fills the report. `has_wrong` tells whether a metric read something else.
bool verify_metrics(const Args *args, const Machine *machine, const Catalogue *catalogue, Report *report,
                    bool *has_wrong, GError **error);
