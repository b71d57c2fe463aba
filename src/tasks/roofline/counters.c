#include "tasks/roofline/counters.h"

#include "tasks/counting/counting.h"
#include "tasks/roofline/loop_bodies.h"

#define ROOFLINE_SET "roofline"

static bool counts_flops(const Metric *metric)
{
    return g_strcmp0(document_string(metric->keys, "part_of"), "flops") == 0;
}

static bool has_flops(const GPtrArray *metrics)
{
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (counts_flops(metric))
            return true;
    return false;
}

static bool add_event(const Catalogue *catalogue, const Machine *machine, const Metric *metric,
                      GPtrArray *events, GError **error)
{
    const char *name = document_string(metric->keys, "sample");
    Event *event = name ? counting_event(catalogue, machine, name, error) : NULL;
    if (!name)
        return fail(error, "the metric %s has no key 'sample'", metric->name);
    if (!event)
        return false;
    g_ptr_array_add(events, event);
    return true;
}

bool counters_plan(const Args *args, const Machine *machine, Plan *plan, GPtrArray *events, char **obstacle,
                   GError **error)
{
    g_autoptr(Catalogue) catalogue = counting_catalogue(args, machine, error);
    if (!catalogue)
        return false;
    g_autoptr(GPtrArray) metrics = catalogue_metrics(catalogue, ROOFLINE_SET);
    const char *cause =
        counting_has_files(catalogue, args) ? NULL : machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause;
    if (!cause && !has_flops(metrics))
        cause = "no counters of floating-point operations are known for this CPU";
    if (!cause && machine->can.lacks_planned_counters)
        cause = "this machine's counters of floating-point operations do not work";
    guint measurable = 0;
    plan->places_if_needed = true;
    if (!cause && !counting_plan(args, machine, catalogue, metrics, plan, &measurable, error))
        return false;
    if (cause || measurable < metrics->len) {
        *obstacle = g_strdup(cause                     ? cause
                             : counting_obstacle(plan) ? counting_obstacle(plan)
                                                       : "a counter is missing");
        return true;
    }
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        if (!add_event(catalogue, machine, metric, events, error))
            return false;
    return true;
}

typedef struct {
    const Query *query;
    const Profile *time;
    Panel *panel;
    const Readings *readings;
    Tallies flops; // by frame
} Reader;

static Id frame_of(const Recording *recording, const Tally *stack)
{
    return recording_stack(recording, (Id)stack->id)->frame;
}

typedef struct {
    Filter filter;
    Tallies stacks;
    double all_weight; // of what the filter leaves out too
} Shares;

static void add_sample(const SampleRecord *sample, void *context)
{
    Shares *shares = context;
    // A sample that comes late may fall in the kernel, which does none of the program's work.
    if (module_of_stack(shares->filter.recording, sample->stack)->kind == MODULE_KERNEL)
        return;
    shares->all_weight += sample->event == shares->filter.event ? (double)sample->weight : 0;
    if (filter_takes(&shares->filter, sample))
        tallies_add(&shares->stacks, sample->stack, (double)sample->weight, 1);
}

static uint32_t event_named(const Session *session, const char *name)
{
    uint32_t index = 0;
    while (index < session->events->len &&
           g_strcmp0(g_array_index(session->events, SessionEvent, index).name, name) != 0)
        index++;
    return index;
}

static bool share_out(Reader *reader, const Metric *metric, Estimate *estimate, GError **error)
{
    Recording *recording = reader->query->recording;
    const GArray *gauges = panel_gauges(reader->panel, metric, BY_SYSTEM);
    Figure total = gauge_read(&g_array_index(gauges, Gauge, 0), reader->readings);
    bool is_flops = counts_flops(metric);
    if (isnan(total.value) && is_flops && reader->time->samples && reader->query->extent != EXTENT_BRIEF)
        return fail(error, "the FLOPs were not counted, as %s. Record with --method translator",
                    total.missing ? total.missing : "a counter did not run");
    if (!is_flops)
        estimate->has_dram_bytes &= !isnan(total.value);
    else
        estimate->coverage = fmin(estimate->coverage, total.coverage);
    if (!(total.value > 0))
        return true;

    uint32_t event = event_named(recording->session, document_string(metric->keys, "sample"));
    Shares shares = { filter_of_query(reader->query, event), tallies_new() };
    bool is_read = recording_read_samples(recording, reader->query->from_ns, reader->query->to_ns, add_sample,
                                          &shares, error);
    ARRAY_FOR_EACH(const Tally, stack, shares.stacks.all)
        tallies_add(is_flops ? &reader->flops : &estimate->dram_bytes, frame_of(recording, stack),
                    total.value * stack->weight / shares.all_weight, 0);
    if (is_flops && !(shares.all_weight > 0) && !filter_is_narrow(&shares.filter))
        estimate->unplaced_flops += total.value;
    tallies_clear(&shares.stacks);
    return is_read;
}

static int in_address_order(const void *first, const void *second, void *recording)
{
    const FrameRecord *a = recording_frame(recording, ((const CountedBlock *)first)->frame),
                      *b = recording_frame(recording, ((const CountedBlock *)second)->frame);
    return a->symbol != b->symbol ? COMPARE(a->symbol, b->symbol) : COMPARE(a->offset, b->offset);
}

// Each instruction that has any sample is a block of its own, with FLOPs and no more.
static void make_blocks(Reader *reader, const Estimate *estimate, GArray *blocks)
{
    const Recording *recording = reader->query->recording;
    ARRAY_FOR_EACH(const Tally, stack, reader->time->stacks.all)
        tallies_add(&reader->flops, frame_of(recording, stack), 0, 0);
    ARRAY_FOR_EACH(const Tally, bytes, estimate->dram_bytes.all)
        tallies_add(&reader->flops, bytes->id, 0, 0);
    ARRAY_FOR_EACH(const Tally, flops, reader->flops.all) {
        CountedBlock block = { (Id)flops->id, (Id)flops->id, LOOP_NONE,
                               .work.double_flops = (uint64_t)fmin(rint(flops->weight), 0x1p62) };
        g_array_append_val(blocks, block);
    }
    g_array_sort_with_data(blocks, in_address_order, (void *)recording);
}

// Each instruction of a body is taken to run as often as the rest.
static void give_body(CountedBlock *block, const WorkRecord *body)
{
    if (!work_flops(body))
        return;
    uint64_t turns = (block->work.double_flops + work_flops(body) / 2) / work_flops(body);
    block->work = (WorkRecord){ 0 };
    work_add(&block->work, body, turns);
}

// Only blocks have frames, so a loop goes by its first and last.
static void find_loops(const Recording *recording, guint vector_bytes, Counted *counted)
{
    g_auto(IntMap) with_flops = { 0 }, numbers = { 0 };
    ARRAY_FOR_EACH(const CountedBlock, block, counted->blocks)
        if (block->work.double_flops)
            int_map_set(&with_flops, recording_frame(recording, block->frame)->symbol, true);
    g_autoptr(LoopBodies) bodies = loop_bodies_find(recording, &with_flops, true, vector_bytes);
    ARRAY_FOR_EACH(CountedBlock, block, counted->blocks) {
        const LoopBody *body = loop_body_of_frame(bodies, block->frame);
        if (!body)
            continue;
        CountedLoop *loop = int_map_element(&numbers, (uintptr_t)body, counted->loops,
                                            &(CountedLoop){ .head = block->frame, .parent = LOOP_NONE });
        loop->latch = block->frame;
        block->loop = (uint32_t)int_map_get(&numbers, (uintptr_t)body) - 1;
        give_body(block, &body->work);
    }
}

static void make_times(const Profile *time, Counted *counted)
{
    const Recording *recording = time->recording;
    ARRAY_FOR_EACH(const Tally, stack, time->stacks.all) {
        bool is_kernel = module_of_stack(recording, (Id)stack->id)->kind == MODULE_KERNEL;
        Id frame = is_kernel ? 0 : frame_of(recording, stack);
        const CountedBlock *block = counted_block_at(counted, recording, frame);
        CountedTime sum = { frame, is_kernel ? TIME_KERNEL : TIME_COUNTED, block ? block->loop : LOOP_NONE,
                            stack->samples, (uint64_t)stack->weight };
        g_array_append_val(counted->times, sum);
    }
}

Estimate *estimate_new(const Query *query, const Profile *profile, guint vector_bytes, GError **error)
{
    g_autoptr(Panel) panel = counting_panel(query, error);
    g_autoptr(Readings) readings =
        panel ? readings_sum(query->recording, query->from_ns, query->to_ns, error) : NULL;
    if (!readings)
        return NULL;
    g_autoptr(GPtrArray) metrics = catalogue_metrics(panel_catalogue(panel), ROOFLINE_SET);
    g_autoptr(Estimate) estimate = g_new(Estimate, 1);
    *estimate = (Estimate){ { g_array_new(false, false, sizeof(CountedBlock)),
                              g_array_new(false, false, sizeof(CountedLoop)),
                              g_array_new(false, false, sizeof(CountedTime)) },
                            .dram_bytes = tallies_new(),
                            .coverage = NAN };
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        estimate->has_dram_bytes |= !counts_flops(metric);

    Reader reader = { query, profile, panel, readings, tallies_new() };
    bool is_read = true;
    POINTERS_FOR_EACH(const Metric, metric, metrics)
        is_read = is_read && share_out(&reader, metric, estimate, error);
    make_blocks(&reader, estimate, estimate->counted.blocks);
    tallies_clear(&reader.flops);
    find_loops(query->recording, vector_bytes, &estimate->counted);
    make_times(profile, &estimate->counted);
    return is_read ? g_steal_pointer(&estimate) : NULL;
}

void estimate_free(Estimate *estimate)
{
    g_array_unref(estimate->counted.blocks);
    g_array_unref(estimate->counted.loops);
    g_array_unref(estimate->counted.times);
    tallies_clear(&estimate->dram_bytes);
    g_free(estimate);
}

void estimate_add_rest(const Estimate *estimate, CodeMap *map, Points *points)
{
    points->program.unseen_flops += (uint64_t)fmin(estimate->unplaced_flops, 0x1p62);
    if (!estimate->has_dram_bytes)
        return;
    ARRAY_FOR_EACH(const CountedBlock, block, estimate->counted.blocks) {
        const Tally *bytes = tallies_find(&estimate->dram_bytes, block->frame);
        code_map_add_traffic(map, block->frame, 1,
                             &(Traffic){ .read = { 0, NAN, NAN, bytes ? bytes->weight : 0 } });
    }
}
