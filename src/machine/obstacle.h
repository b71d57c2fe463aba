// Why a machine does not allow something, and the command that would change that.
#pragma once

#include "machine/machine.h"

typedef enum {
    NEED_PERF_EVENTS,
    NEED_HARDWARE_COUNTERS,
    NEED_KERNEL_SAMPLES,
    NEED_KERNEL_SYMBOLS,
    NEED_CPU_WIDE,
    NEED_TRACEPOINTS,
} Need;

typedef struct {
    const char *cause; // a clause in lower case; NULL if nothing is in the way
    const char *fix;   // a sentence that ends in the command, where there is one
} Obstacle;

Obstacle machine_obstacle(const Machine *machine, Need need);

// True if nothing is in the way; otherwise an error that starts "cannot `what`".
bool machine_require(const Machine *machine, Need need, const char *what, GError **error);
