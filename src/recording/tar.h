// Tar archives. Reads the ustar, GNU and pax forms where they lie, and writes ustar.
#pragma once

#include "base/common.h"
#include "base/error.h"

// A part of an open file.
typedef struct {
    int fd;
    uint64_t offset;
    uint64_t size;
} FileSpan;

// False with errno.
bool span_copy(FileSpan span, int to);

typedef struct {
    char *path; // relative, with no "." or ".." in it
    FileSpan bytes;
} TarMember;

// Whether it is a regular file that starts as an archive does.
bool tar_is_archive(const char *path);

// The regular files, as TarMember. Links are never followed. An archive is refused if it is torn, or if any
// member's path leaves the folder that it would be unpacked in. `name` is for messages.
GArray *tar_list(int fd, const char *name, GError **error);

enum { TAR_NAME_MAX = 99 };

// Writes members that are private to their owner and name no owner. Each function fails with errno.
typedef struct {
    int fd;
    const char *folder; // that holds all of them; like a member's name, of at most TAR_NAME_MAX bytes
    uint64_t time_s;
} TarWriter;

bool tar_begin(const TarWriter *writer);
bool tar_add_text(const TarWriter *writer, const char *name, const char *text);
bool tar_add_span(const TarWriter *writer, const char *name, FileSpan span);
bool tar_end(const TarWriter *writer);
