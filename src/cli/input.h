// Whatever the user names as an input, as a recording.
#pragma once

#include "tasks/task.h"

// `path` is a recording, or a perf.data or the output of perf stat, which "-" reads from standard input.
// Those are converted, and the result has no `folder` and leaves nothing on disk, unless `args` have
// --output.
Recording *input_open(const char *path, const Args *args, GError **error);

// The one that --task names, if the recording has what that needs, or else the recording's own.
const Task *input_task(Recording *recording, const Args *args, GError **error);

// Whether it is a file that can only be the output of perf stat.
bool input_is_text(const char *path);
