// A recording's series, found by the event that they count, however its name was written.
#pragma once

#include "metrics/event_spec.h"
#include "metrics/grouping.h"
#include "recording/recording.h"

typedef struct {
    Id series;
    uint32_t site; // where it was counted: on which PMU, CPU and thread. Series of one site must not be added
    uint32_t bundle; // its site and its group
    const char *instance;
    int cpu;        // or -1
    Grouping part;  // the kind of part of the machine that it counts for
    bool is_merged; // perf may have added up any number of CPUs or PMUs in it
} Tape;

typedef struct Tapes Tapes;

// Both must outlive it.
Tapes *tapes_new(const Recording *recording, const Catalogue *catalogue);
void tapes_free(Tapes *tapes);

// Of Tape; NULL if the event was not counted.
const GArray *tapes_of(const Tapes *tapes, const EventSpec *event);
// Why it was not, if the recording says; or else NULL.
const char *tapes_why_missing(const Tapes *tapes, const EventSpec *event);
// Whether any is a counter of a PMU.
bool tapes_have_hardware(const Tapes *tapes);
// Whether perf counted only user mode, as it does for a user without privilege.
bool tapes_are_of_user_mode(const Tapes *tapes);

// Forgets the counts of CPUs that are not among `cpus`. False if none of those was counted.
bool tapes_keep_cpus(Tapes *tapes, const GArray *cpus);
