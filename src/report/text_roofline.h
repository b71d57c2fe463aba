// A table with the view VIEW_ROOFLINE, as a small log-log plot.
//
// Each row has a `kind`. A "roof" has a `name`, and either `flops_per_s` or `bytes_per_s`. The rest are
// points: the "program", a "function", a "loop" or a "region". A point is drawn at `bound_intensity` and
// `flops_per_s`; in a comparison, at both sides of them.
#pragma once

#include "report/render.h"

// Adds to `keys` the texts that explain its marks, for the caller to print and to free.
void text_print_roofline(const Table *table, const TextStyle *style, FILE *out, GPtrArray *keys);
