#include "collect/accesses/stream.h"

struct AccessStream {
    const AccessPlan *plan;
    Modules *modules;
    Processes *processes;
    Architecture architecture;
};

AccessStream *access_stream_new(const AccessPlan *plan, Modules *modules, Processes *processes,
                                Architecture architecture)
{
    AccessStream *stream = g_new(AccessStream, 1);
    *stream = (AccessStream){ plan, modules, processes, architecture };
    return stream;
}

void access_stream_free(AccessStream *stream)
{
    g_free(stream);
}

void access_stream_take(AccessStream *stream, const TakenSample *taken)
{
    AccessRecord access = { taken->sample, .flags = taken->event->implied, .node = ACCESS_NODE_UNKNOWN };
    if (taken->event->source == ACCESSES_DECODED)
        return;
    writer_add(stream->modules->writer, RECORD_ACCESS, &access);
}

void access_stream_update(G_GNUC_UNUSED AccessStream *stream, G_GNUC_UNUSED const PerfRecord *record)
{
}

void access_stream_settle(G_GNUC_UNUSED AccessStream *stream, G_GNUC_UNUSED uint64_t time_ns)
{
}
