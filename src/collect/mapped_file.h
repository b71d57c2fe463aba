// Opens the very file that a running process has mapped, though it be deleted, replaced or in a container.
#pragma once

#include "collect/perf_record.h"
#include "symbols/binary.h"

enum { LINEAGE_MAX = 8 };

// A process and its ancestors, nearest first, ending in 0. If it has ended, they tell how it saw files.
typedef struct {
    pid_t pids[LINEAGE_MAX + 1];
} Lineage;

typedef struct {
    Binary *binary;      // NULL if it was not found, or is not ELF
    const char *problem; // why it was not found, as a clause; NULL if it was
    int64_t modified_s;  // since 1970
} MappedFile;

// `mapped_ns` is the monotonic time at which the file was known to be mapped.
MappedFile mapped_file_open(const PerfMapping *mapping, uint64_t mapped_ns, const Lineage *lineage);

// The mapping's path without the kernel's " (deleted)".
char *mapped_file_path(const PerfMapping *mapping);

// The view of the nearest of them that still runs, or else Sonde's own.
FileView *lineage_view(const Lineage *lineage, bool *is_first);
