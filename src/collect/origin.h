// Where the converter learns what the kernel's records do not say: this machine as it runs, or what is left
// of an earlier run, perhaps elsewhere.
#pragma once

#include "collect/mapped_file.h"
#include "recording/writer.h"

typedef struct Origin Origin;

struct Origin {
    // The records are of this machine, now, so /proc tells of their processes and their kernel.
    bool is_live;
    // The very file that was mapped at the records' time `time_ns`.
    MappedFile (*open_file)(const Origin *origin, const PerfMapping *mapping, uint64_t time_ns,
                            const Lineage *lineage);
    // A sample has met a file that could not be opened.
    void (*miss_file)(const Origin *origin, Writer *writer, const char *path, const char *problem);
    void *context;
};

extern const Origin live_origin;
