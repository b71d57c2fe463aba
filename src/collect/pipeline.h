// Carries records from the threads that read them to the one that converts them, in the order of time.
//
// A reader must empty its rings within milliseconds, while opening a large binary can take a second.
#pragma once

#include "collect/record_order.h"

typedef struct Pipeline Pipeline;

// Both are called on the pipeline's thread.
typedef struct {
    RecordVisitor *take;
    void (*advance)(uint64_t time_ns, void *context); // all records until then have been taken
    void *context;
} RecordSink;

// The records of these sources have the fields that `layout` asks for, and the tag 0.
Pipeline *pipeline_new(const struct perf_event_attr *layout, guint source_count, RecordSink sink);
// Before any push: adds sources of another layout and tag. Returns the number of the first.
guint pipeline_add_sources(Pipeline *pipeline, const struct perf_event_attr *layout, uint32_t tag,
                           guint source_count);
// Passes on all that was pushed first.
void pipeline_free(Pipeline *pipeline);

// An empty buffer for whole records. This waits while too much is queued, so that the kernel counts a loss.
GByteArray *pipeline_new_batch(Pipeline *pipeline);
// Takes `batch`. The source has no more records from before `complete_ns`.
void pipeline_push(Pipeline *pipeline, guint source, GByteArray *batch, uint64_t complete_ns);
