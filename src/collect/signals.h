// The signals that end a collection.
#pragma once

#include "base/common.h"

#include <signal.h>

// Blocks them in this thread and those that it starts. Call it after the workload is forked.
void signals_take_over(sigset_t *taken);

// For a child, between fork and exec: what is blocked or ignored would stay so in the program that it runs.
void signals_reset(void);

// The next signal, or 0 if none came in time.
int signals_wait(const sigset_t *taken, uint64_t timeout_ns);

// From now on Ctrl-\ ends Sonde at once, whatever it is doing.
void signals_allow_quit(void);
