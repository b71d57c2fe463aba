// A file that takes its name only once it is whole, so that no reader sees a part of it.
#pragma once

#include "base/common.h"
#include "base/error.h"

typedef struct {
    char *path;
    char *draft_path;
    FILE *out;
} Draft;

Draft *draft_new(const char *path, GError **error);
// Replaces the file at `path`. It does not wait for the disk.
bool draft_publish(Draft *draft, GError **error);
// Removes one that was not published.
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)
