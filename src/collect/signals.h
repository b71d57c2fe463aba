// The signals that end a collection, taken through a descriptor.
#pragma once

#include "base/common.h"

// Blocks them in this thread and those that it starts. Call it after the workload is forked. -1 with errno.
int signals_take_over(void);

// The next signal, or 0 if none came in time.
int signals_wait(int fd, uint64_t timeout_ns);

// From now on Ctrl-\ ends Sonde at once, whatever it is doing.
void signals_allow_quit(void);
