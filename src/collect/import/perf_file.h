// An open perf.data, in either of its forms: that of a file, or that which `perf record -o -` writes.
#pragma once

#include "base/error.h"
#include "collect/import/perf_header.h"

typedef struct {
    char *name; // for messages
    PerfHeader header;
    RecordStream *records;
    int64_t written_us; // since 1970: nothing in it is later. INT64_MAX if it is still being written
    bool is_unfinished; // perf never came back to complete the header
    bool is_stream;     // its records are read as they are written
    int fd;
} PerfFile;

// Whether it is a regular file that starts as any perf.data does, even one that cannot be read.
bool perf_file_is_at(const char *path);

// Takes `fd`, which may be a pipe, also on failure.
PerfFile *perf_file_open(int fd, const char *name, GError **error);
void perf_file_free(PerfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfFile, perf_file_free)

// A temporary file with no name, for what came through a pipe. -1 with errno.
int perf_file_make_spool(void);
