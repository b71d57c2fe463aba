#pragma once

#include "collect/source.h"

SourceMaker hpc_source_new;
