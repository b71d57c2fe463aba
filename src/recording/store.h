// Where the files of a recording and of its parts lie: in a folder, or in a package.
#pragma once

#include "recording/session.h"
#include "recording/tar.h"

typedef struct Store Store;

// A recording's two files.
typedef struct {
    Session *session;
    FileSpan data; // its descriptor is the holder's, and -1 for a recording of parts, which has no records
    char *path;    // of the data, for messages
    char *folder;  // NULL in a package
} Stored;

void stored_clear(Stored *stored);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stored, stored_clear)

// `path` is a folder, its session file, or an archive that holds one recording at any depth.
Store *store_open(const char *path, GError **error);
Store *store_ref(Store *store);
void store_unref(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_unref)

// NULL for a folder.
const char *store_package_path(const Store *store);

// `part` names a part's folder, or is NULL for the recording itself. `stored` is to be cleared either way.
bool store_read(Store *store, const char *part, Stored *stored, GError **error);
// May take a part's session, which must be unchanged, so that its next store_read() need not parse it again.
void store_put_back(Store *store, const char *part, Stored *stored);

// The names of the folders within the recording's, and perhaps of other files.
GPtrArray *store_names(const Store *store);
