// A source of samples, as perf records. Any thread may use it.
#pragma once

#include "collect/perf_event.h"
#include "collect/pipeline.h"
#include "collect/trace/tracer.h"

// The tag of records from rings that may drop them with no harm: see `has_stack` in trace/tracer.h.
enum { TAG_RATIONED = 1 };

typedef struct Sampler Sampler;

struct Sampler {
    // A thread that has ended is no error. What is watched after enable() starts at once.
    bool (*watch)(Sampler *sampler, Watch watch, GError **error);

    // Starts the records that tell of processes and mappings, which go to `sink` until stop().
    void (*start)(Sampler *sampler, RecordSink sink);
    // Starts the samples.
    void (*enable)(Sampler *sampler);
    // Ends the samples at once.
    void (*disable)(Sampler *sampler);
    // Returns when the sink has had every record.
    void (*stop)(Sampler *sampler);

    // The index in the plan of the event with this id; -1 if there is none. Those of `tracing` come after
    // the plan's.
    int (*event_of)(Sampler *sampler, uint64_t id);
    // Once disabled: adds up each event's count in the session, and returns how many records were lost. That
    // is 0 if the kernel cannot tell.
    uint64_t (*read_totals)(Sampler *sampler, Session *session);

    void (*destroy)(Sampler *sampler);

    const char *library; // to preload into the workload, or NULL
    Tracing *tracing;    // NULL unless the plan traces
};

// Notes what it had to give up in `writer`. The arguments must outlive the sampler.
typedef Sampler *SamplerMaker(const Plan *plan, const Machine *machine, Writer *writer, GError **error);

SamplerMaker perf_sampler_new;
SamplerMaker timer_sampler_new;

static inline void sampler_free(Sampler *sampler)
{
    sampler->destroy(sampler);
}
