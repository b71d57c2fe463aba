// A trace in the Open Trace Format 2, for Vampir, Scalasca and others.
#pragma once

#include "tasks/hpc_perf/trace.h"

// Writes FOLDER/traces.otf2 and the files beside it. An earlier trace is never overwritten.
bool otf2_write(const Trace *trace, const char *folder, GError **error);
