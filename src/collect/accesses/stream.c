#include "collect/accesses/stream.h"

#include "collect/decoding/sample_decoder.h"
#include "collect/objects/objects.h"

struct AccessStream {
    const AccessPlan *plan;
    Modules *modules;
    Processes *processes;
    Architecture architecture;
    SampleDecoder *decoder; // NULL if no sample is to be decoded, or none can be
    Objects *objects;       // NULL unless the plan finds them
    Id frames[STACK_DEPTH_MAX];
};

AccessStream *access_stream_new(const AccessPlan *plan, Modules *modules, Processes *processes,
                                Architecture architecture)
{
    AccessStream *stream = g_new(AccessStream, 1);
    *stream = (AccessStream){ plan, modules, processes, architecture };
    const AccessEvent *of_timer = access_plan_event(plan, 0);
    if (of_timer && of_timer->source == ACCESSES_DECODED)
        stream->decoder = sample_decoder_new(modules->writer);
    if (plan->finds_objects)
        stream->objects = objects_new(modules);
    return stream;
}

void access_stream_free(AccessStream *stream)
{
    g_clear_pointer(&stream->decoder, sample_decoder_free);
    g_clear_pointer(&stream->objects, objects_free);
    g_free(stream);
}

static bool decode(AccessStream *stream, const TakenSample *taken, AccessRecord *access)
{
    DecodedAccess decoded;
    if (!stream->decoder || !sample_decoder_find(stream->decoder, taken->process, taken->record, &decoded))
        return false;
    const Walk *walk = taken->walk;
    memcpy(stream->frames, walk->frames, walk->depth * sizeof *walk->frames);
    // A frame that was renamed has no instructions to tell apart.
    if (walk->frames[0] == walk->sites[0]->frame)
        stream->frames[0] = decoded.site->frame;
    access->sample.stack = writer_stack(stream->modules->writer, stream->frames, walk->depth, walk->is_whole);
    access->address = decoded.address;
    access->stride = decoded.stride;
    access->size = decoded.bytes;
    access->flags |= (decoded.reads ? ACCESS_LOAD : 0) | (decoded.writes ? ACCESS_STORE : 0) |
                     (decoded.is_atomic ? ACCESS_ATOMIC : 0) | (decoded.chases ? ACCESS_CHASED : 0);
    return true;
}

static Id find_object(AccessStream *stream, const TakenSample *taken, uint64_t address)
{
    const PerfRecord *record = taken->record;
    DataUse use = { taken->process, record->tid, record->time_ns, address };
    Registers registers;
    if (perf_sample_registers(&record->sample, stream->architecture, &registers))
        use.stack_pointer = *registers_sp(&registers);
    return objects_find(stream->objects, &use).object;
}

bool access_stream_take(AccessStream *stream, const TakenSample *taken, AccessRecord *access)
{
    if (taken->event->source == ACCESSES_DECODED && !decode(stream, taken, access))
        return false;
    if (stream->objects && access->address)
        access->object = find_object(stream, taken, access->address);
    return true;
}

void access_stream_settle(AccessStream *stream, uint64_t time_ns)
{
    if (stream->objects)
        objects_advance(stream->objects, time_ns);
}
