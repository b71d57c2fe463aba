// Which CPUs served each device's interrupts.
#pragma once

#include "base/common.h"
#include "base/document.h"

// From two texts of /proc/interrupts, an array of {irq, device, count, cpus, busiest_cpu, busiest_count} for
// those that were raised in between.
json_t *interrupts_between(const char *before, const char *after);
