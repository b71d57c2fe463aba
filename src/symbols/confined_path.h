// Follows a path as if a folder were the root, one name at a time: openat2() would need Linux 5.6.
#pragma once

#include <glib.h>

// Opens the regular file at `path` under the folder `root` for reading; -1 with errno otherwise. Nothing else
// is ever opened, nor a file that the kernel makes up, whose reading may block or have effects. `resolved`
// gets the path that was followed.
int confined_path_open(int root, const char *path, GString *resolved);
