// A raw config has the encodings of a config's events and how to group them, but no names and no formulas.
#pragma once

#include "metrics/catalogue.h"

// `metrics` is of const Metric *.
json_t *raw_config_of(const Catalogue *catalogue, const GPtrArray *metrics, GError **error);
