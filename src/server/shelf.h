// The data folder. A task is the folder PROJECT/NAME in it, and that is its id. With the project "-", it is
// the folder NAME.
//
// Nobody else may be able to write there, as a task's folder says what to run. No link is followed.
#pragma once

#include "base/common.h"
#include "recording/folder.h"
#include "server/status.h"

#define NO_PROJECT "-"
#define TICKET_NAME SERVER_FILE_PREFIX ".json"

// Makes the folder if need be, checks it, and gives its absolute path.
char *shelf_open(const char *folder, GError **error);

// The ids, as char *, of the folders that may be tasks.
GPtrArray *shelf_ids(const char *shelf);
bool shelf_is_task(const char *path);

// The folder of an id; NULL if it is not there.
char *shelf_find(const char *shelf, const char *id, GError **error);

// Moves the folder at `path` to the shelf, and gives its id. `project` may be NULL or empty. If the name is
// taken, it fails or, with `may_number`, adds a number.
char *shelf_place(const char *shelf, const char *path, const char *project, const char *name, bool may_number,
                  GError **error);

// The path of a hidden folder for work in progress. Freeing it removes the folder, unless that was moved.
typedef char Scratch;

Scratch *shelf_scratch(const char *shelf, GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
// Removes those that a dead server left.
void shelf_sweep(const char *shelf);

typedef struct {
    uint64_t bytes;
    uint64_t changed_ns; // the latest of any file
    bool has_link;
} Contents;

Contents shelf_contents(const char *path);

uint64_t shelf_free_bytes(const char *shelf);
