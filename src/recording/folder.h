// The folder that holds a recording. An earlier recording is never overwritten.
#pragma once

#include "base/error.h"

// What `sonde serve` keeps in a task's folder starts so, and is no part of the recording.
#define SERVER_FILE_PREFIX ".task"

bool folder_holds_recording(const char *folder);
bool folder_is_empty(const char *folder);

// Makes an empty folder, private to its owner, and returns its path. That is `asked` if it is new or empty.
// It is a new one, named after the task and the time, within `asked` if that holds other files, or within the
// current folder if `asked` is NULL. `is_new` tells whether it was made.
char *folder_make(const char *asked, const char *task, bool *is_new, GError **error);

// For several Sondes that each make the same one.
bool folder_make_shared(const char *folder, bool *is_new, GError **error);
bool folder_fail_taken(const char *folder, GError **error);

// Where a new recording's session file goes.
char *folder_session_path(const char *folder);

// Tells other processes on this host that a Sonde is at work in the folder, until the result is closed or the
// Sonde dies. -1 on a file system that has no locks, where recording goes on without.
int folder_hold(const char *folder);
bool folder_is_held(const char *folder);

// Removes a recording that never began. Unless `has_files`, any files there are another Sonde's.
void folder_discard(const char *folder, bool has_files, bool remove_folder);

// Removes a file, or a folder with all that it holds. It follows no link, and goes on past a failure.
bool folder_remove(const char *path, GError **error);

// Whether a file is one of a recording's own, or a package.
bool folder_owns_file(const char *path);
