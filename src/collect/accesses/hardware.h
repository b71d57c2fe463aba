// The converter's part that completes the hardware's samples before they join the stream.
#pragma once

#include "collect/accesses/lender.h"
#include "collect/accesses/occupants.h"
#include "recording/accesses.h"

typedef struct {
    const AccessPlan *plan;
    Writer *writer;
    Occupants *occupants; // NULL without SPE
    Lender lender;
    bool lends;
    uint64_t nameless; // samples that were dropped, as their thread is unknown
    uint64_t overflows;
} HardwareSamples;

// `plan` must outlive it.
HardwareSamples hardware_samples_new(const AccessPlan *plan, Writer *writer, bool lends_stacks);
void hardware_samples_clear(HardwareSamples *hardware);

// Any record but a sample of SPE's.
void hardware_samples_update(HardwareSamples *hardware, const PerfRecord *record);

// Fills in the sample's access and, for SPE, its thread. False if it is to be dropped.
bool hardware_samples_complete(HardwareSamples *hardware, AccessSource source, PerfRecord *sample);

static inline bool borrows_callers(AccessSource source)
{
    return source == ACCESSES_SPE || source == ACCESSES_IBS;
}
