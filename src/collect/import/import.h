// Makes a recording of a perf.data, through the converter that live records pass.
#pragma once

#include "collect/import/perf_file.h"

typedef struct {
    const char *folder; // it exists, and holds no recording
    const char *task;
    const char *source_folder; // or NULL
} ImportOptions;

// A file that is cut short or damaged gives what comes before that, with a note. A failure leaves no files.
bool import_perf_file(PerfFile *file, const ImportOptions *options, GError **error);
