// The time of day, which is all that hosts have in common until their clocks are compared.
#pragma once

#include "recording/parts.h"

// That of a recording that has started on this host, by its time of day.
PartClock clock_of_host(const Session *session);
// What the time of day is ahead of CLOCK_MONOTONIC.
int64_t clock_epoch_ns(void);
