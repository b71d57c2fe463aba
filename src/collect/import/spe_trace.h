// The Arm SPE trace in a perf.data, as samples in the order of their times.
//
// perf writes each CPU's trace in pieces, and maybe long after the other records of that time. So the pieces
// stay on disk, and are read as those records are released.
#pragma once

#include "collect/accesses/spe.h"
#include "collect/import/perf_file.h"
#include "collect/record_order.h"

typedef struct SpeTrace SpeTrace;

// `visit` gets each load and store, with its attribute as the tag. `file` must outlive it.
SpeTrace *spe_trace_new(PerfFile *file, RecordVisitor *visit, void *context);
void spe_trace_free(SpeTrace *trace);

// Takes one of perf's own records, just read. A piece with no timestamps gets the time `latest_ns`.
void spe_trace_take(SpeTrace *trace, const RawRecord *record, uint64_t latest_ns);

// The attribute of the SPE event; -1 unless the file has said that it holds such a trace.
int spe_trace_attribute(const SpeTrace *trace);

// Visits the samples from before `time_ns`.
void spe_trace_release(SpeTrace *trace, uint64_t time_ns);

// How many of its records could not be read.
uint64_t spe_trace_damaged(const SpeTrace *trace);
