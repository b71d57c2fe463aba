// The plan's sampled events, opened on each CPU for each thing that is watched. Any thread may use it.
#pragma once

#include "collect/perf_event.h"
#include "collect/pipeline.h"
#include "recording/writer.h"

typedef struct Sampler Sampler;

// Notes what it had to give up in `writer`. The plan and the machine must outlive it.
Sampler *sampler_new(const Plan *plan, const Machine *machine, Writer *writer, GError **error);
void sampler_free(Sampler *sampler);

// A thread that has ended is no error. What is opened after sampler_enable() starts at once.
bool sampler_watch(Sampler *sampler, Watch watch, GError **error);

// Starts the records that tell of processes and mappings, which go to `sink` until sampler_stop().
void sampler_start(Sampler *sampler, RecordSink sink);
// Starts the samples.
void sampler_enable(Sampler *sampler);
// Ends the samples at once.
void sampler_disable(Sampler *sampler);
// Returns when the sink has had every record.
void sampler_stop(Sampler *sampler);

// The index in the plan of the event with this id; -1 if there is none.
int sampler_event_of(Sampler *sampler, uint64_t id);

// Once disabled: adds up each event's count in the session, and returns how many records were lost. That is 0
// if the kernel cannot tell.
uint64_t sampler_read_totals(Sampler *sampler, Session *session);
