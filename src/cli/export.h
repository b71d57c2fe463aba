// --export-session: a zip of a recording's folder, with a log of what was counted and how.
#pragma once

#include "tasks/task.h"

// Writes FOLDER.zip, if the options ask for it.
bool export_session(const Task *task, Recording *recording, const Args *args, GError **error);
