// A package: a recording in one .tar file, which holds its folder.
#pragma once

#include "recording/recording.h"

#define PACKAGE_SUFFIX ".tar"

// Makes a new file of the session and the records, and of each part's. Other files of the recording's folder
// stay behind.
bool package_write(Recording *recording, const char *path, GError **error);

// Writes those same files of a recording into an empty folder. No name is taken from an archive.
bool package_unpack(Recording *recording, const char *folder, GError **error);
