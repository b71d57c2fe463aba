// Split DWARF: the binary keeps lines and a skeleton of each unit, and .dwo files or one .dwp file the rest.
#pragma once

#include "symbols/dwarf/unit.h"

// Where the split units of one binary are. It must outlive the skeletons.
typedef struct {
    const ElfFile *binary;
    bool package_sought;
    DwarfFile *package;
} SplitFiles;

void split_files_clear(SplitFiles *files);

// The unit with the entries that `unit` stands for. That is `unit` itself if it is no skeleton; and also,
// with a problem, if they are missing.
DwarfUnit *split_files_complete(SplitFiles *files, DwarfUnit *unit);
