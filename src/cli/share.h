// What makes a recording fit to pass on: --package and --redact.
#pragma once

#include "recording/recording.h"
#include "tasks/args.h"

extern const ParamGroup share_params;

bool share_wants_package(const Args *args);

// The folder that --output asks for, or NULL. Where it names a package, that is an unused name beside it.
char *share_folder(const Args *args);
// The same, whether or not the name is in use.
char *share_folder_stem(const Args *args);

// In these two, `source` is where the recording is: a folder, or the file that it was read from.

// Fails early if the package that is asked for could not be written.
bool share_check(const Args *args, const char *source, GError **error);
// Redacts the recording, for its report too, and writes its package, as far as `args` ask for them.
bool share_recording(Recording *recording, const Args *args, const char *source, GError **error);
