// The file system as one process sees it: under its root, with its permissions.
//
// Paths in a binary (debug links, source files) are chosen by whoever made it. Opened through a view, they
// reach only what the process could read itself, even when Sonde runs as root. A view outlives its process,
// never changes, and may be used by any thread.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct FileView FileView;

// Sonde's own view.
FileView *file_view_of_self(void);
// NULL if the process is gone, or Sonde may not look into it.
FileView *file_view_of_process(pid_t pid);
// For a process that ended unseen: the root of `view`, with no more rights than both `view` and the user
// `owner` have. `owner` is whoever owns its binary, and so chose the paths.
FileView *file_view_narrowed(FileView *view, uid_t owner);

FileView *file_view_ref(FileView *view);
void file_view_unref(FileView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileView, file_view_unref)

// Opens a regular file for reading; -1 with errno otherwise. It never opens a FIFO or a device, and no
// symbolic link leads out of the root. A relative path starts from the process's working folder.
int file_view_open(FileView *view, const char *path);

// The absolute path, free of symbolic links, that file_view_open() would open; or NULL. Free with g_free().
char *file_view_resolve(FileView *view, const char *path);

// The whole of a regular file, with a NUL after it; NULL if it cannot be opened or has over `limit` bytes.
GBytes *file_view_read(FileView *view, const char *path, size_t limit);

// The process's id in its own PID namespace, and its user id as Sonde sees it.
pid_t file_view_inner_pid(const FileView *view);
uid_t file_view_uid(const FileView *view);
// Whether its root and mounts are Sonde's own.
bool file_view_has_own_root(const FileView *view);
