// Measures the roofs of this machine, in about a second and a half.
#pragma once

#include "recording/roofs.h"

// `cpus` is of int, sorted. A level of memory that cannot be told from its neighbours is left unmeasured.
bool roofs_measure(const Machine *machine, const GArray *cpus, Roofs *roofs, GError **error);
