// The plan's events and its tracers', opened with perf_event_open on each CPU for each thing that is
// watched.
#include "collect/sampler.h"

#include "base/int_map.h"
#include "base/parse.h"
#include "collect/rings.h"
#include "collect/trace/tracing.h"

#include <sys/ioctl.h>

enum {
    STACK_BYTES_MAX = 65528, // a record's size has 16 bits
    STACK_BYTES_MIN = 512,
    BARE_SAMPLE_BYTES = 512,
    // How long a reader may be kept from its rings before samples are lost.
    WANTED_SLACK_MS = 120,
    LEAST_SLACK_MS = 8,
};

#define RING_BYTES_MIN (512 * KIB)
#define RING_BYTES_MAX (128 * MIB)
#define ALL_RINGS_BYTES_MAX GIB
// A tenth of a second of the worst storm of switches, and of rationed stacks.
#define TRACE_RING_BYTES (16 * MIB)
#define TRACE_STACKS_RING_BYTES (32 * MIB)

// Of SPE's or IBS's samples. An ordinary user has 512 KiB a CPU for all rings.
#define OPERATIONS_RING_BYTES (8 * MIB)
#define USERS_OPERATIONS_RING_BYTES (256 * KIB)

// Rings, and the one layout of the records in them.
typedef struct {
    struct perf_event_attr layout;
    Rings *rings; // NULL if no event needs them
} Lane;

typedef struct {
    Sampler base;
    const Plan *plan;
    const Machine *machine;
    // Where there are tracers, their small records have a lane of their own, which stacks cannot fill up.
    Lane sampled, traced;
    Lane operations; // for SPE and IBS, whose samples are many and have no stacks
    SpeUse spe;
    Ration *ration; // NULL unless a tracepoint has stacks
    Pipeline *pipeline;

    GMutex lock;
    GArray *sampling; // of int: descriptors
    GArray *tracking; // the same, for events that only tell of processes
    GArray *waiting;  // those of `sampling` that enable() starts
    IntMap events;    // an event's id to 1 more than its index
    bool is_enabled;
    bool is_stopped;
    bool has_opened_spe;
    bool lacks_physical_addresses;
} PerfSampler;

static uint64_t samples_in(const Plan *plan, uint64_t ms)
{
    return MAX((uint64_t)plan->frequency_hz * plan->events->len * ms / 1000, ms);
}

static size_t ring_bytes(uint64_t wanted, const GArray *cpus)
{
    size_t bytes = RING_BYTES_MIN;
    while (bytes < MIN(wanted, RING_BYTES_MAX) && 2 * bytes * cpus->len <= ALL_RINGS_BYTES_MAX)
        bytes *= 2;
    return bytes;
}

static struct perf_event_attr bare_layout(const Machine *machine)
{
    struct perf_event_attr layout = perf_software_attribute(PERF_COUNT_SW_DUMMY);
    layout.sample_type = RING_SAMPLE_TYPE;
    layout.sample_id_all = true;
    // Newer kernels refuse an ordinary user who even asks for the kernel's chain.
    layout.exclude_callchain_user = layout.exclude_callchain_kernel = true;
    if (machine->can.lost_counts)
        perf_ask_lost_count(&layout);
    return layout;
}

static uint64_t access_fields(const AccessPlan *plan, const Machine *machine)
{
    if (!access_plan_find(plan, ACCESSES_PEBS))
        return access_plan_find(plan, ACCESSES_FAULTS) ? PERF_SAMPLE_ADDR : 0;
    return PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
           (plan->finds_nodes && machine->can.kernel ? PERF_SAMPLE_PHYS_ADDR : 0);
}

static void choose_layout(PerfSampler *sampler, Writer *writer)
{
    const Plan *plan = sampler->plan;
    struct perf_event_attr *layout = &sampler->sampled.layout;
    *layout = bare_layout(sampler->machine);
    layout->sample_type |= access_fields(&plan->accesses, sampler->machine);
    // What is rationed may be dropped, which is no loss to tell of.
    if (sampler->ration) {
        layout->sample_type |= PERF_SAMPLE_RAW;
        layout->read_format = 0;
    }
    bool has_stacks = plan->stacks || sampler->ration;
    // Only the chain tells an idle CPU from one that serves an interrupt.
    if (has_stacks || plan->target == TARGET_SYSTEM)
        layout->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (has_stacks || plan->accesses.events[0].source) {
        layout->sample_type |= PERF_SAMPLE_REGS_USER;
        layout->sample_regs_user = perf_register_mask(OWN_ARCHITECTURE);
    }
    if (!has_stacks)
        return;

    uint64_t room = rings_bytes(sampler->sampled.rings) / samples_in(plan, LEAST_SLACK_MS);
    layout->sample_type |= PERF_SAMPLE_STACK_USER;
    layout->sample_stack_user = (uint32_t)CLAMP(room / 8 * 8, STACK_BYTES_MIN, STACK_BYTES_MAX);
    if (layout->sample_stack_user < STACK_BYTES_MAX)
        writer_note(
            writer,
            "With a buffer of %zu KiB a CPU at this rate, only %u bytes of each stack were copied. For "
            "more, lower --frequency, or raise 'ulimit -l' or kernel.perf_event_mlock_kb.",
            rings_bytes(sampler->sampled.rings) / 1024, layout->sample_stack_user);
}

static GArray *descriptors_new(void)
{
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(descriptors, perf_close);
    return descriptors;
}

static void destroy(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    base->stop(base);
    g_clear_pointer(&sampler->ration, ration_free);
    g_clear_pointer(&base->tracing, tracing_unref);
    int_map_clear(&sampler->events);
    g_array_unref(sampler->waiting);
    g_array_unref(sampler->tracking);
    g_array_unref(sampler->sampling);
    g_mutex_clear(&sampler->lock);
    g_free(sampler);
}

static void ask_side_band(const PerfSampler *sampler, struct perf_event_attr *attribute)
{
    attribute->mmap = attribute->mmap2 = attribute->comm = attribute->comm_exec = attribute->task = true;
    attribute->mmap_data = sampler->plan->accesses.finds_objects;
    // They tell whose SPE's samples are.
    attribute->context_switch |=
        access_plan_find(&sampler->plan->accesses, ACCESSES_SPE) && !sampler->plan->traces[TRACE_SCHEDULER];
    if (sampler->machine->can.build_ids)
        perf_ask_build_ids(attribute);
}

// The one that tells of processes.
static Lane *main_lane(PerfSampler *sampler)
{
    return sampler->base.tracing ? &sampler->traced : &sampler->sampled;
}

// Where an event is opened.
typedef struct {
    Watch watch;
    guint cpu_index;
    bool needs_tracking; // no event tells of processes there yet
    int leader;          // of its group, plus 1
} Spot;

// Returns the descriptor, which `owner` now has; or -1 with errno.
static int open_on_ring(PerfSampler *sampler, Lane *lane, struct perf_event_attr attribute, Spot spot,
                        GArray *owner)
{
    auto_close int fd = perf_open_in_group(
        attribute, spot.watch, g_array_index(sampler->machine->cpus, int, spot.cpu_index), spot.leader - 1);
    bool is_spe = lane == &sampler->operations && sampler->spe.period;
    if (fd < 0 || !(is_spe ? rings_connect_spe(lane->rings, spot.cpu_index, fd, spot.watch.kind == WATCH_TASK,
                                               &sampler->spe)
                           : rings_connect(lane->rings, spot.cpu_index, fd)))
        return -1;
    g_array_append_val(owner, fd);
    return take_descriptor(&fd);
}

// The first event tells of processes too, which spares a descriptor, unless that must start sooner than it.
// Returns the descriptor, or -1 with errno.
static int open_event(PerfSampler *sampler, Lane *lane, struct perf_event_attr attribute, const char *filter,
                      guint index, Spot *spot)
{
    const Plan *plan = sampler->plan;
    // A tracer must miss nothing from the first moment on, and enable() comes a little after that.
    bool starts_early = lane == &sampler->traced;
    if (spot->needs_tracking && lane == main_lane(sampler) &&
        (starts_early || !plan->delay_ns || !plan_follows_program(plan))) {
        ask_side_band(sampler, &attribute);
        spot->needs_tracking = false;
    }
    Spot own = *spot;
    own.watch.from_exec &= starts_early || !plan->delay_ns;

    int fd = open_on_ring(sampler, lane, attribute, own, sampler->sampling);
    uint64_t id;
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        (filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) != 0))
        return -1;
    int_map_set(&sampler->events, id, index + 1);
    if (sampler->is_enabled || (starts_early && !own.watch.from_exec))
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    else if (!own.watch.from_exec)
        g_array_append_val(sampler->waiting, fd);
    return fd;
}

static bool is_on_plans_cpu(const PerfSampler *sampler, const Spot *spot)
{
    return number_list_contains(sampler->plan->cpus,
                                g_array_index(sampler->machine->cpus, int, spot->cpu_index));
}

static bool open_spe(PerfSampler *sampler, struct perf_event_attr attribute, guint index, Spot *spot)
{
    enum { PHYSICAL_ADDRESSES = 2 };
    // SPE serves CPUs or tasks, never both, so a process that leaves its cgroup is lost to it.
    if (sampler->pipeline)
        return true;
    if (sampler->lacks_physical_addresses)
        attribute.config &= ~(uint64_t)PHYSICAL_ADDRESSES;
    if (open_event(sampler, &sampler->operations, attribute, NULL, index, spot) >= 0) {
        sampler->has_opened_spe = true;
        return true;
    }
    // A thread that began while Sonde attached has inherited one.
    if (errno == EBUSY && spot->watch.kind == WATCH_TASK && sampler->has_opened_spe)
        return true;
    if (errno != EACCES || !(attribute.config & PHYSICAL_ADDRESSES))
        return false;
    sampler->lacks_physical_addresses = true;
    return open_spe(sampler, attribute, index, spot);
}

static bool open_operations(PerfSampler *sampler, const AccessEvent *feeds, const EventCode *code, Spot *spot)
{
    struct perf_event_attr attribute = sampler->operations.layout;
    perf_set_code(&attribute, g_ptr_array_index(sampler->plan->events, feeds->event), code);
    attribute.sample_period = feeds->period;
    if (feeds->source == ACCESSES_SPE)
        return open_spe(sampler, attribute, feeds->event, spot);
    // IBS refuses to leave out a mode, so the recorder does that.
    attribute.exclude_user = attribute.exclude_kernel = attribute.exclude_hv = false;
    if (open_event(sampler, &sampler->operations, attribute, NULL, feeds->event, spot) >= 0)
        return true;
    // Before Linux 6.2 it serves only whole CPUs. Those have a process that has left its cgroup too.
    if (errno == EINVAL && sampler->pipeline)
        return true;
    // Where a cgroup only stands for a program, the converter drops others' samples.
    if (errno != EINVAL || spot->watch.kind != WATCH_CGROUP || sampler->plan->target == TARGET_CGROUP)
        return false;
    Spot whole_cpu = { { WATCH_CPU }, spot->cpu_index };
    return open_event(sampler, &sampler->operations, attribute, NULL, feeds->event, &whole_cpu) >= 0;
}

// The leader only counts, and has an index that no event has.
static bool open_led(PerfSampler *sampler, struct perf_event_attr attribute, const AccessEvent *feeds,
                     Spot spot)
{
    struct perf_event_attr leader = attribute;
    leader.config = feeds->leader_config;
    leader.config1 = leader.sample_period = 0;
    leader.freq = false;
    spot.needs_tracking = false;
    spot.leader = 1 + open_event(sampler, &sampler->sampled, leader, NULL, G_MAXINT - 1, &spot);
    return spot.leader && open_event(sampler, &sampler->sampled, attribute, NULL, feeds->event, &spot) >= 0;
}

static bool open_sampled(PerfSampler *sampler, guint index, Spot *spot)
{
    const Event *event = g_ptr_array_index(sampler->plan->events, index);
    const EventCode *code =
        event_code_for_cpu(event, g_array_index(sampler->machine->cpus, int, spot->cpu_index));
    if (!code || !is_on_plans_cpu(sampler, spot))
        return true;
    const AccessEvent *feeds = access_plan_event(&sampler->plan->accesses, index);
    if (feeds && feeds->period)
        return open_operations(sampler, feeds, code, spot);
    struct perf_event_attr attribute = sampler->sampled.layout;
    perf_set_code(&attribute, event, code);
    attribute.exclude_callchain_kernel = attribute.exclude_kernel;
    attribute.freq = true;
    attribute.sample_freq = sampler->plan->frequency_hz;
    if (feeds && feeds->leader_config && feeds->leader_type == code->type)
        return open_led(sampler, attribute, feeds, *spot);
    return open_event(sampler, &sampler->sampled, attribute, NULL, index, spot) >= 0;
}

static bool open_traced(PerfSampler *sampler, const TraceEvent *event, guint index, Spot *spot)
{
    const Tracepoint *point = event->point;
    bool has_stack = point && point->has_stack;
    if (has_stack && !is_on_plans_cpu(sampler, spot))
        return true;
    Lane *lane = has_stack ? &sampler->sampled : &sampler->traced;
    struct perf_event_attr attribute = lane->layout;
    attribute.context_switch = !point;
    if (point) {
        attribute.type = PERF_TYPE_TRACEPOINT;
        attribute.config = event->format.id;
        attribute.sample_period = 1;
        attribute.exclude_kernel = attribute.exclude_callchain_kernel = false;
    }
    int fd = open_event(sampler, lane, attribute, point ? point->filter : NULL, index, spot);
    if (fd >= 0 && has_stack)
        ration_add_event(sampler->ration, spot->cpu_index, fd);
    return fd >= 0;
}

// Opens either those that are wanted everywhere, or the others.
static bool open_all_traced(PerfSampler *sampler, bool everywhere, Spot *spot, const char **failed)
{
    if (!sampler->base.tracing)
        return true;
    guint index = sampler->plan->events->len;
    ARRAY_FOR_EACH(const TraceEvent, event, tracing_events(sampler->base.tracing)) {
        *failed = event->point ? event->point->name : "context switches";
        if ((event->point && event->point->is_everywhere) == everywhere &&
            !open_traced(sampler, event, index, spot))
            return false;
        index++;
    }
    return true;
}

static bool open_tracking(PerfSampler *sampler, Spot spot)
{
    struct perf_event_attr attribute = main_lane(sampler)->layout;
    attribute.disabled = spot.watch.from_exec;
    ask_side_band(sampler, &attribute);
    return open_on_ring(sampler, main_lane(sampler), attribute, spot, sampler->tracking) >= 0;
}

static bool watch_on_cpu(PerfSampler *sampler, Spot spot, const char **failed)
{
    const GPtrArray *events = sampler->plan->events;
    for (guint i = 0; i < events->len; i++) {
        *failed = ((const Event *)events->pdata[i])->name;
        if (!open_sampled(sampler, i, &spot))
            return false;
    }
    return open_all_traced(sampler, false, &spot, failed) &&
           (!spot.needs_tracking || open_tracking(sampler, spot));
}

static bool is_access_hardware(const Plan *plan, const char *name)
{
    for (guint i = 0; i < plan->events->len; i++) {
        const AccessEvent *feeds = access_plan_event(&plan->accesses, i);
        if (feeds && access_source_is_hardware(feeds->source) &&
            ((const Event *)plan->events->pdata[i])->name == name)
            return true;
    }
    return false;
}

static bool watch_all(Sampler *base, Watch watch, GError **error)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    const char *failed = "dummy";
    for (guint i = 0; !sampler->is_stopped && i < sampler->machine->cpus->len; i++) {
        // ENODEV: the CPU has just gone offline.
        if (watch_on_cpu(sampler, (Spot){ watch, i, true }, &failed) || errno == ENODEV)
            continue;
        int cause = errno;
        g_autofree char *what = watch.kind == WATCH_TASK && !watch.from_exec
                                    ? g_strdup_printf("the event '%s' on thread %d", failed, watch.id)
                                    : g_strdup_printf("the event '%s'", failed);
        errno = cause;
        if (cause != ESRCH && cause != EMFILE && is_access_hardware(sampler->plan, failed))
            return fail(error, "cannot open %s: %s. '--source timer' does without it", what,
                        cause == EBUSY ? "another profiler is using it" : g_strerror(cause));
        return cause == ESRCH || perf_fail_to_open(error, what);
    }
    return true;
}

static bool watch_everywhere(PerfSampler *sampler, GError **error)
{
    const char *failed = NULL;
    for (guint i = 0; i < sampler->machine->cpus->len; i++)
        if (!open_all_traced(sampler, true, &(Spot){ { WATCH_CPU }, i }, &failed) && errno != ENODEV)
            return perf_fail_to_open(error, failed);
    return true;
}

static void start(Sampler *base, RecordSink sink)
{
    PerfSampler *sampler = (PerfSampler *)base;
    Lane *first = main_lane(sampler), *stacks = &sampler->sampled, *operations = &sampler->operations;
    Pipeline *pipeline = sampler->pipeline =
        pipeline_new(&first->layout, rings_reader_count(first->rings), sink);
    guint readers = rings_reader_count(first->rings);
    bool has_second = stacks != first && stacks->rings;
    guint stacks_source =
        has_second ? pipeline_add_sources(pipeline, &stacks->layout, TAG_RATIONED, readers) : 0;
    if (operations->rings)
        rings_start(operations->rings,
                    (RingsUse){ &operations->layout, pipeline,
                                pipeline_add_sources(pipeline, &operations->layout, 0, readers) });
    if (has_second)
        rings_start(stacks->rings,
                    (RingsUse){ &stacks->layout, pipeline, stacks_source, .ration = sampler->ration });
    rings_start(first->rings, (RingsUse){ &first->layout, pipeline, .marks_gaps = base->tracing });
}

static void enable(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    perf_control_all(sampler->waiting, PERF_EVENT_IOC_ENABLE);
    sampler->spe.is_enabled = sampler->is_enabled = true;
}

static void disable(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    sampler->spe.is_enabled = sampler->is_enabled = false;
    perf_control_all(sampler->sampling, PERF_EVENT_IOC_DISABLE);
}

static void stop(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_mutex_lock(&sampler->lock);
    sampler->is_stopped = true;
    g_mutex_unlock(&sampler->lock);
    g_clear_pointer(&sampler->operations.rings, rings_free);
    g_clear_pointer(&sampler->sampled.rings, rings_free);
    g_clear_pointer(&sampler->traced.rings, rings_free);
    g_clear_pointer(&sampler->pipeline, pipeline_free);
}

static int event_of(Sampler *base, uint64_t id)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    return (int)int_map_get(&sampler->events, id) - 1;
}

static uint64_t read_totals(Sampler *base, Session *session)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    uint64_t lost = 0;
    ARRAY_FOR_EACH(const int, fd, sampler->sampling) {
        uint64_t id, values[2] = { 0 };
        if (ioctl(*fd, PERF_EVENT_IOC_ID, &id) != 0 || read(*fd, values, sizeof values) <= 0)
            continue;
        uint64_t index = int_map_get(&sampler->events, id) - 1;
        if (index < session->events->len)
            g_array_index(session->events, SessionEvent, index).count += values[0];
        lost += values[1];
    }
    return lost;
}

static bool traces_stacks(const PerfSampler *sampler)
{
    if (sampler->base.tracing)
        ARRAY_FOR_EACH(const TraceEvent, event, tracing_events(sampler->base.tracing))
            if (event->point && event->point->has_stack)
                return true;
    return false;
}

static bool open_operations_lane(PerfSampler *sampler, GError **error)
{
    const Plan *plan = sampler->plan;
    const Machine *machine = sampler->machine;
    const AccessEvent *spe = access_plan_find(&plan->accesses, ACCESSES_SPE);
    if (!spe && !access_plan_find(&plan->accesses, ACCESSES_IBS))
        return true;
    Lane *lane = &sampler->operations;
    lane->layout = bare_layout(machine);
    lane->layout.sample_type |= spe ? 0 : PERF_SAMPLE_RAW;
    if (spe) {
        uint32_t implementer = (uint32_t)g_ascii_strtoull(machine->vendor ? machine->vendor : "", NULL, 16);
        sampler->spe.sources = spe_sources_of_core(implementer, (uint32_t)machine->model);
        sampler->spe.period = spe->period;
    }
    size_t bytes = geteuid() ? USERS_OPERATIONS_RING_BYTES : ring_bytes(OPERATIONS_RING_BYTES, plan->cpus);
    return (lane->rings = rings_new(plan->cpus, machine, bytes, error));
}

static bool open_lanes(PerfSampler *sampler, Writer *writer, GError **error)
{
    const Plan *plan = sampler->plan;
    const Machine *machine = sampler->machine;
    if (!open_operations_lane(sampler, error))
        return false;
    if (plan_traces(plan)) {
        if (!(sampler->base.tracing = tracing_new(plan, writer, error)) ||
            !(sampler->traced.rings =
                  rings_new(machine->cpus, machine, ring_bytes(TRACE_RING_BYTES, machine->cpus), error)))
            return false;
        sampler->traced.layout = bare_layout(machine);
        sampler->traced.layout.sample_type |= PERF_SAMPLE_RAW;
    }
    uint64_t wanted =
        samples_in(plan, WANTED_SLACK_MS) * (plan->stacks ? STACK_BYTES_MAX : BARE_SAMPLE_BYTES);
    if (traces_stacks(sampler)) {
        sampler->ration = ration_new(machine->cpus->len);
        wanted = MAX(wanted, TRACE_STACKS_RING_BYTES);
    }
    if (sampler->ration || plan->events->len) {
        if (!(sampler->sampled.rings = rings_new(plan->cpus, machine, ring_bytes(wanted, plan->cpus), error)))
            return false;
        choose_layout(sampler, writer);
    }
    return watch_everywhere(sampler, error);
}

Sampler *perf_sampler_new(const Plan *plan, const Machine *machine, Writer *writer, GError **error)
{
    PerfSampler *sampler = g_new(PerfSampler, 1);
    *sampler = (PerfSampler){
        .base = { watch_all, start, enable, disable, stop, event_of, read_totals, destroy },
        .plan = plan,
        .machine = machine,
        .sampling = descriptors_new(),
        .tracking = descriptors_new(),
        .waiting = g_array_new(false, false, sizeof(int)),
    };
    g_mutex_init(&sampler->lock);
    if (open_lanes(sampler, writer, error))
        return &sampler->base;
    destroy(&sampler->base);
    return NULL;
}
