// The origin of imported records: the files that are left of their run on this machine. A file is used only
// if it is proven to be the one that was mapped.
#pragma once

#include "collect/import/perf_file.h"
#include "collect/origin.h"

typedef struct {
    Origin origin;
    const PerfFile *file;
    GPtrArray *missed; // of char *: the paths that samples needed in vain
    const char *first_problem;
    bool has_met_kernel;
    bool is_this_kernel; // the same build runs here
    bool is_this_boot;   // and at the same address
} Leftovers;

// `file` must outlive them.
Leftovers *leftovers_new(const PerfFile *file);
void leftovers_free(Leftovers *leftovers);

// Tells them the build ID of the recorded kernel, which may be empty.
void leftovers_meet_kernel(Leftovers *leftovers, Cursor build_id);

// The path at which perf's cache would have the file `name` of a build.
char *leftovers_cached_path(Cursor build_id, const char *name);

// One note for all the files that were missed.
void leftovers_note_missed(const Leftovers *leftovers, Writer *writer);
