#pragma once

#include "collect/source.h"
#include "recording/recording.h"

SourceMaker hpc_source_new;

// The recording's note that MPI was called and could not be measured; or NULL.
const char *hpc_why_unmeasured(const Recording *recording);
