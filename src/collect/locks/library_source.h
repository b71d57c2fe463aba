#pragma once

#include "collect/source.h"

SourceMaker locks_source_new;
