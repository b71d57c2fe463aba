// The bounds of functions, from the unwind tables that stripping leaves in place.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/range_index.h"

// Fills an empty index with one range for each entry of .eh_frame, and sorts it.
void frame_bounds_read(const ElfFile *file, RangeIndex *bounds);
