#include "collect/pipeline.h"

#include "base/worker.h"

#include <stdatomic.h>

#define QUEUED_BYTES_MAX (256 * MIB)
// Fresh memory costs a fault a page, which is more than the copy into it.
#define SPARE_BATCHES_PER_SOURCE 3

typedef struct {
    GByteArray *records;
    guint source;
    uint64_t complete_ns;
    uint64_t latest_ns;
} Batch;

typedef struct {
    struct perf_event_attr layout;
    uint32_t tag;
    uint64_t complete_ns;
} Feed;

struct Pipeline {
    RecordSink sink;
    GThreadPool *worker;
    GAsyncQueue *spares; // of GByteArray *
    atomic_size_t queued_bytes;

    // These belong to the pipeline's thread.
    GArray *feeds;   // of Feed, by source
    GPtrArray *held; // of Batch *, with records that wait their turn
    RecordOrder *order;
};

static void recycle(Pipeline *pipeline, Batch *batch)
{
    if (g_async_queue_length(pipeline->spares) < (int)pipeline->feeds->len * SPARE_BATCHES_PER_SOURCE)
        g_async_queue_push(pipeline->spares, g_byte_array_set_size(batch->records, 0));
    else
        g_byte_array_unref(batch->records);
    g_free(batch);
}

static void release(Pipeline *pipeline, uint64_t time_ns)
{
    record_order_release(pipeline->order, time_ns, pipeline->sink.take, pipeline->sink.context);
    for (guint i = pipeline->held->len; i-- > 0;)
        if (((Batch *)pipeline->held->pdata[i])->latest_ns <= time_ns)
            recycle(pipeline, g_ptr_array_steal_index_fast(pipeline->held, i));
}

static void take_batch(void *job, void *context)
{
    Pipeline *pipeline = context;
    Batch *batch = job;
    Feed *feed = &g_array_index(pipeline->feeds, Feed, batch->source);
    for (guint at = 0; at < batch->records->len;) {
        const struct perf_event_header *header = (const void *)(batch->records->data + at);
        PerfRecord record;
        if (perf_record_parse(&feed->layout, header, &record)) {
            record_order_add(pipeline->order, &record, feed->tag);
            batch->latest_ns = MAX(batch->latest_ns, record.time_ns);
        }
        at += header->size;
    }
    pipeline->queued_bytes -= batch->records->len;
    g_ptr_array_add(pipeline->held, batch);

    uint64_t complete_ns = feed->complete_ns = batch->complete_ns;
    ARRAY_FOR_EACH(const Feed, other, pipeline->feeds)
        complete_ns = MIN(complete_ns, other->complete_ns);
    release(pipeline, complete_ns);
    pipeline->sink.advance(complete_ns, pipeline->sink.context);
}

guint pipeline_add_sources(Pipeline *pipeline, const struct perf_event_attr *layout, uint32_t tag,
                           guint source_count)
{
    guint first = pipeline->feeds->len;
    Feed feed = { *layout, tag };
    while (pipeline->feeds->len < first + source_count)
        g_array_append_val(pipeline->feeds, feed);
    return first;
}

Pipeline *pipeline_new(const struct perf_event_attr *layout, guint source_count, RecordSink sink)
{
    Pipeline *pipeline = g_new0(Pipeline, 1);
    pipeline->sink = sink;
    pipeline->spares = g_async_queue_new_full((GDestroyNotify)g_byte_array_unref);
    pipeline->feeds = g_array_new(false, false, sizeof(Feed));
    pipeline_add_sources(pipeline, layout, 0, source_count);
    pipeline->held = g_ptr_array_new();
    pipeline->order = record_order_new();
    pipeline->worker = worker_new(take_batch, pipeline);
    return pipeline;
}

void pipeline_free(Pipeline *pipeline)
{
    g_thread_pool_free(pipeline->worker, false, true);
    release(pipeline, UINT64_MAX);
    record_order_free(pipeline->order);
    g_ptr_array_unref(pipeline->held);
    g_array_unref(pipeline->feeds);
    g_async_queue_unref(pipeline->spares);
    g_free(pipeline);
}

GByteArray *pipeline_new_batch(Pipeline *pipeline)
{
    while (pipeline->queued_bytes > QUEUED_BYTES_MAX)
        g_usleep(NS_PER_MS / NS_PER_US);
    GByteArray *spare = g_async_queue_try_pop(pipeline->spares);
    return spare ? spare : g_byte_array_new();
}

void pipeline_push(Pipeline *pipeline, guint source, GByteArray *batch, uint64_t complete_ns)
{
    Batch *job = g_new(Batch, 1);
    *job = (Batch){ batch, source, complete_ns };
    pipeline->queued_bytes += batch->len;
    g_thread_pool_push(pipeline->worker, job, NULL);
}
