// A metric as steps to take in order, with the series chosen for each event.
#pragma once

#include "metrics/gauge.h"
#include "metrics/tapes.h"
#include "metrics/terms.h"

typedef struct {
    guint step;
    Tape tape;
} Input;

typedef struct {
    const Term *term;
    GArray *operands;       // of guint: the step of each of the term's operands
    const char *why_unread; // what the recording says of its event being missing, or NULL
} Step;

typedef struct {
    GArray *steps;       // of Step; the last is the metric
    GArray *inputs;      // of Input, for the whole machine
    guint event_steps;   // how many steps take inputs
    bool is_uncore;      // all its counters count all the time, so they time themselves
    const char *missing; // why it has no value at any time, or NULL
    double least, most;  // the values that are possible
} Circuit;

// `texts` keeps the reason.
Circuit *circuit_new(const Term *metric, const Tapes *tapes, GStringChunk *texts);
Circuit *circuit_new_broken(const char *why);
void circuit_free(Circuit *circuit);

// `inputs` are those of one place.
Figure circuit_run(const Circuit *circuit, const GArray *inputs, const Readings *readings);
