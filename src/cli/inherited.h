// The descriptors that Sonde was given for the workload's sake. Whoever waits for the workload to close a
// pipe must not have to wait for Sonde too.
#pragma once

#include "base/common.h"

// Standard input and those above standard error, as int, but not `kept_path`, which may be NULL or as in
// /dev/fd/3.
GArray *inherited_find(const char *kept_path);

// Call it once the workload has been forked.
void inherited_release(const GArray *descriptors);
