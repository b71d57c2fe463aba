// A file that takes its name only once it is whole, so that no reader sees a part of it.
#pragma once

#include "base/common.h"
#include "base/error.h"

typedef struct {
    char *path;
    char *draft_path;
    FILE *out;
} Draft;

// The umask applies to `mode`.
Draft *draft_new(const char *path, mode_t mode, GError **error);
// Replaces the file at `path`. It does not wait for the disk. Each of these leaves the cause of a failure in
// errno.
bool draft_publish(Draft *draft, GError **error);
// The same, but fails if there is a file: of several that try at once, one succeeds.
bool draft_publish_first(Draft *draft, GError **error);
// Removes one that was not published.
void draft_free(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)
