// A package: a recording in one .tar file, which holds its folder.
#pragma once

#include "recording/recording.h"

#define PACKAGE_SUFFIX ".tar"

// The session of the one recording in an archive, at any depth, and where its data file lies.
Session *package_read(int fd, const char *name, FileSpan *data, GError **error);

// Makes a new file of the session and the records. Other files of the recording's folder stay behind.
bool package_write(Recording *recording, const char *path, GError **error);
