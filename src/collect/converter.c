#include "collect/converter.h"

#include "collect/accesses/hardware.h"
#include "collect/accesses/stream.h"
#include "collect/heat.h"
#include "collect/injection/program_stack.h"
#include "collect/locks/attempts.h"

struct Converter {
    Writer *writer;
    ConverterOptions options;
    Resolver *resolver;
    Modules *modules;
    Processes *processes;
    AccessStream *accesses; // NULL unless the options ask for it
    HardwareSamples hardware;
    PageNodes *nodes; // NULL unless the plan finds them
    Heat heat;
    Attempts attempts;
    CheckpointRecord totals;
    Walk walk;
};

static void open_accesses(Converter *converter)
{
    const ConverterOptions *options = &converter->options;
    const AccessPlan *plan = options->accesses;
    converter->accesses =
        access_stream_new(plan, converter->modules, converter->processes, options->architecture);
    converter->hardware = hardware_samples_new(plan, converter->writer, options->stacks && !options->origin);
    converter->nodes = plan->finds_nodes ? page_nodes_new(options->memory_blocks) : NULL;
}

Converter *converter_new(Writer *writer, const ConverterOptions *options)
{
    Converter *converter = g_new0(Converter, 1);
    converter->writer = writer;
    converter->options = *options;
    const Origin *origin = options->origin ? options->origin : &live_origin;
    converter->resolver = resolver_new(writer, options->source_folder, origin->is_live);
    converter->modules = modules_new(writer, converter->resolver, origin);
    converter->modules->heap = options->heap;
    converter->processes = processes_new(converter->modules, options->only_family);
    if (options->accesses)
        open_accesses(converter);
    converter->heat.recent = g_ptr_array_new();
    return converter;
}

void converter_free(Converter *converter)
{
    heat_quote(&converter->heat);
    resolver_submit(converter->resolver);
    g_ptr_array_unref(converter->heat.recent);
    g_clear_pointer(&converter->accesses, access_stream_free);
    g_clear_pointer(&converter->nodes, page_nodes_free);
    attempts_clear(&converter->attempts);
    hardware_samples_clear(&converter->hardware);
    processes_free(converter->processes);
    modules_free(converter->modules);
    resolver_free(converter->resolver);
    g_free(converter);
}

Processes *converter_processes(Converter *converter)
{
    return converter->processes;
}

Modules *converter_modules(Converter *converter)
{
    return converter->modules;
}

void converter_start_at(Converter *converter, uint64_t origin_ns)
{
    converter->options.origin_ns = origin_ns;
}

// A timer on a whole CPU also fires while it idles. Tasks outside Sonde's PID namespace have the id 0 as
// well.
static bool is_idle(const PerfRecord *record, const Walk *walk)
{
    if (record->tid || record->sample.register_abi || walk->has_user_part)
        return false;
    for (size_t i = 0; i < walk->depth; i++)
        if (walk->sites[i]->routine->serves_interrupt)
            return false;
    return true;
}

static Id write_walk(Converter *converter)
{
    const Walk *walk = &converter->walk;
    return writer_stack(converter->writer, walk->frames, walk->depth, walk->is_whole);
}

Id converter_stack(Converter *converter, const PerfRecord *record)
{
    Process *process = processes_of_sample(converter->processes, record);
    if (!process)
        return 0;
    stack_walk(converter->modules, process, converter->options.architecture, record, &converter->walk);
    return write_walk(converter);
}

static Id write_sampled_stack(Converter *converter, const PerfRecord *record, uint32_t event,
                              const AccessEvent *feeds)
{
    HardwareSamples *hardware = &converter->hardware;
    if (hardware->lends && feeds && borrows_callers(feeds->source))
        return lender_stack(&hardware->lender, converter->writer, record->tid, converter->walk.sites[0]);
    if (hardware->lends && !event)
        lender_keep(&hardware->lender, record->tid, &converter->walk);
    return write_walk(converter);
}

static void write_access(Converter *converter, const TakenSample *taken, const SampleRecord *sample)
{
    const PerfAccess *told = &taken->record->sample.access;
    AccessRecord access = {
        .sample = *sample,
        .address = told->address,
        .size = told->size,
        .latency = told->latency,
        .served = told->served,
        .flags = told->flags | taken->event->implied,
        .node = ACCESS_NODE_UNKNOWN,
    };
    if (!access_stream_take(converter->accesses, taken, &access))
        return;
    // A look-up may be a system call, and what a cache served needs none.
    if (converter->nodes &&
        (taken->event->source == ACCESSES_DECODED || access_is_wanted(&access, WANT_TRAFFIC, 0)))
        access.node =
            page_nodes_find(converter->nodes, taken->record->pid, access.address, told->physical_address);
    writer_add(converter->writer, RECORD_ACCESS, &access);
}

static bool take_sample(Converter *converter, const PerfRecord *record, uint32_t event,
                        const AccessEvent *feeds)
{
    const ConverterOptions *options = &converter->options;
    Process *process = processes_of_sample(converter->processes, record);
    if (!process)
        return false;
    Walk *walk = &converter->walk;
    stack_walk(converter->modules, process, options->architecture, record, walk);
    if (!options->keeps_idle && is_idle(record, walk))
        return false;
    if (!options->stacks)
        walk->depth = 1;
    attempts_rename(&converter->attempts, walk);
    walk_drop_wrappers(walk);

    heat_add(&converter->heat, walk);
    SampleRecord sample = {
        .time_ns = record->time_ns - MIN(record->time_ns, options->origin_ns),
        .weight = record->sample.period,
        .stack = write_sampled_stack(converter, record, event, feeds),
        .thread = processes_thread_id(converter->processes, process, record->tid),
        .cpu = record->cpu,
        .event = event,
    };
    if (!feeds || feeds->source == ACCESSES_DECODED)
        writer_add(converter->writer, RECORD_SAMPLE, &sample);
    if (feeds)
        write_access(converter, &(TakenSample){ feeds, record, process, walk }, &sample);
    return true;
}

bool converter_take(Converter *converter, const PerfRecord *record, uint32_t event)
{
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    const AccessEvent *feeds =
        is_sample && converter->accesses ? access_plan_event(converter->options.accesses, event) : NULL;
    if (!feeds || feeds->source != ACCESSES_SPE)
        hardware_samples_update(&converter->hardware, record);
    if (feeds) {
        PerfRecord completed = *record;
        return hardware_samples_complete(&converter->hardware, feeds->source, &completed) &&
               take_sample(converter, &completed, event, feeds);
    }
    if (is_sample)
        return take_sample(converter, record, event, NULL);
    if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        converter->totals.lost += record->lost;
    converter->totals.throttles += record->type == PERF_RECORD_THROTTLE;
    processes_update(converter->processes, record);
    return false;
}

void converter_resolve(Converter *converter)
{
    resolver_submit(converter->resolver);
}

void converter_settle(Converter *converter, uint64_t time_ns, uint64_t patience_ns)
{
    heat_quote(&converter->heat);
    if (converter->accesses)
        access_stream_settle(converter->accesses, time_ns);
    if (converter->nodes)
        page_nodes_forget(converter->nodes);
    processes_sweep(converter->processes, time_ns);
    resolver_wait(converter->resolver, patience_ns);
}

CheckpointRecord converter_totals(const Converter *converter)
{
    CheckpointRecord totals = converter->totals;
    totals.lost += converter->hardware.nameless + converter->hardware.overflows;
    totals.tasks = processes_ended_tasks(converter->processes);
    return totals;
}
