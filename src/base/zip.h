// Zip archives, through minizip.
#pragma once

#include "base/error.h"

typedef struct {
    const char *name; // within the archive
    const char *path; // the file that has its bytes; or NULL, and then they are `text`
    const char *text;
} ZipMember;

// Makes a new file that is private to its owner. It never overwrites one, and a failure leaves none.
bool zip_write(const char *path, const ZipMember *members, size_t count, GError **error);
