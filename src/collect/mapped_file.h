// Opens the very file that a process has mapped, though it be deleted, replaced or in a container.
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

// For a mapping of the past, made no later than `mapped_us` since 1970: the file at `place`, if it is the
// same. With no build ID or inode, only its time is checked.
MappedFile mapped_file_open_at(const PerfMapping *mapping, const char *place, int64_t mapped_us);

// Sonde's own vDSO, which every 64-bit process on this kernel has.
MappedFile mapped_file_own_vdso(const PerfMapping *mapping);

// The mapping's path without the kernel's " (deleted)".
char *mapped_file_path(const PerfMapping *mapping);

// The view of the nearest of them that still runs, or else Sonde's own.
FileView *lineage_view(const Lineage *lineage, bool *is_first);

// Whether the path is no file's, but names code of which Sonde has its own copy.
bool mapped_file_is_in_sonde(const char *path);
