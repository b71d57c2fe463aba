// What the machine code of a profile's hot loops shows, with no translator: whether their arithmetic is in
// vectors, and how much data they walk. It is a member of `run`, and no command.
#pragma once

#include "tasks/task.h"

extern const Task loops_task;
