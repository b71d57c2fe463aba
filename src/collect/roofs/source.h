// Puts the machine's roofs into the session's details before the workload starts. They are measured once for
// each machine and set of allowed CPUs, and kept in the user's cache folder unless other load disturbed them.
#pragma once

#include "collect/source.h"

SourceMaker roofs_source_new;
