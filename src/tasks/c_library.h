// The code that only works for whoever called it, which a report looks past to find the user's.
#pragma once

#include "base/text.h"

// With its loader, and the parts that older ones kept in files of their own. `path` is a module's, or NULL.
static inline bool is_c_library(const char *path)
{
    static const char *const names[] = { "libc.so*", "libc-2*", "libpthread*", "librt.so*",
                                         "librt-2*", "ld-*",    "[vdso]",      NULL };
    return path && text_matches_any(text_basename(path), names);
}
