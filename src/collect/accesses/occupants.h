// Which thread was on a CPU at some time, for SPE's samples. They name a thread only where the kernel and the
// user's privileges allow, never name its process, and may come long after it has left the CPU.
#pragma once

#include "collect/perf_record.h"

typedef struct Occupants Occupants;

Occupants *occupants_new(void);
void occupants_free(Occupants *occupants);

// Learns what it can from any record but SPE's.
void occupants_update(Occupants *occupants, const PerfRecord *record);

// Sets the sample's process and, unless it has one, its thread. False if they are unknown.
bool occupants_name(Occupants *occupants, PerfRecord *sample);
