// Holds the stacks that tracepoints take on each CPU to a rate, by turning their events off for a while.
//
// A storm of switches is so sampled in short bursts, and costs the program next to nothing in between.
#pragma once

#include "base/common.h"

typedef struct Ration Ration;

Ration *ration_new(guint cpu_count);
void ration_free(Ration *ration);

// Any thread may call these. The descriptor must stay open while the ration is spent.
void ration_add_event(Ration *ration, guint cpu_index, int fd);
// Call it several times a second, with the number of stacks since the last call.
void ration_spend(Ration *ration, guint cpu_index, guint stacks, uint64_t now_ns);
