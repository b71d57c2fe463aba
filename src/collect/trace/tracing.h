// A plan's tracers: the events that they need, for the sampler to open, and the way from records to them.
//
// The sampler and the recorder share it.
#pragma once

#include "collect/trace/tracefs.h"

// A tracepoint of one tracer or, with no `point`, the event that tells all of them of switches.
typedef struct {
    const Tracepoint *point;
    TraceFormat format;
    Tracer *tracer;
} TraceEvent;

Tracing *tracing_new(const Plan *plan, Writer *writer, GError **error);
Tracing *tracing_ref(Tracing *tracing);
void tracing_unref(Tracing *tracing);

// Of TraceEvent.
const GArray *tracing_events(const Tracing *tracing);

// From here on, times are monotonic. `target` is copied.
void tracing_start(Tracing *tracing, Converter *converter, TraceTarget target);

// Takes any record, after the converter has. `event` is the index of a sample's event in tracing_events().
void tracing_take(Tracing *tracing, const PerfRecord *record, guint event);
// Tells of a gap from the last record until then.
void tracing_miss(Tracing *tracing, uint64_t until_ns);
void tracing_advance(Tracing *tracing, uint64_t time_ns);
void tracing_flush(Tracing *tracing, uint64_t time_ns, bool is_last);
