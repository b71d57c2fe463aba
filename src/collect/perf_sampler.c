// The plan's events, opened with perf_event_open on each CPU for each thing that is watched.
#include "collect/sampler.h"

#include "base/int_map.h"
#include "base/parse.h"
#include "collect/rings.h"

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

typedef struct {
    Sampler base;
    const Plan *plan;
    const Machine *machine;
    struct perf_event_attr layout;
    Rings *rings;
    Pipeline *pipeline;

    GMutex lock;
    GArray *sampling; // of int: descriptors
    GArray *tracking; // the same, for events that only tell of processes
    GArray *waiting;  // those of `sampling` that enable() starts
    IntMap events;    // an event's id to 1 more than its index
    bool is_enabled;
} PerfSampler;

static uint64_t samples_in(const Plan *plan, uint64_t ms)
{
    return MAX((uint64_t)plan->frequency_hz * plan->events->len * ms / 1000, ms);
}

static size_t wanted_ring_bytes(const Plan *plan)
{
    uint64_t wanted =
        samples_in(plan, WANTED_SLACK_MS) * (plan->stacks ? STACK_BYTES_MAX : BARE_SAMPLE_BYTES);
    size_t bytes = RING_BYTES_MIN;
    while (bytes < MIN(wanted, RING_BYTES_MAX) && 2 * bytes * plan->cpus->len <= ALL_RINGS_BYTES_MAX)
        bytes *= 2;
    return bytes;
}

static void choose_layout(PerfSampler *sampler, Writer *writer)
{
    const Plan *plan = sampler->plan;
    struct perf_event_attr *layout = &sampler->layout;
    *layout = perf_software_attribute(PERF_COUNT_SW_DUMMY);
    layout->sample_type = RING_SAMPLE_TYPE;
    layout->sample_id_all = true;
    // Newer kernels refuse an ordinary user who even asks for the kernel's chain.
    layout->exclude_callchain_user = layout->exclude_callchain_kernel = true;
    // Only the chain tells an idle CPU from one that serves an interrupt.
    if (plan->stacks || plan->target == TARGET_SYSTEM)
        layout->sample_type |= PERF_SAMPLE_CALLCHAIN;
    if (sampler->machine->can.lost_counts)
        perf_ask_lost_count(layout);
    if (!plan->stacks)
        return;

    uint64_t room = rings_bytes(sampler->rings) / samples_in(plan, LEAST_SLACK_MS);
    layout->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    layout->sample_regs_user = perf_register_mask(OWN_ARCHITECTURE);
    layout->sample_stack_user = (uint32_t)CLAMP(room / 8 * 8, STACK_BYTES_MIN, STACK_BYTES_MAX);
    if (layout->sample_stack_user < STACK_BYTES_MAX)
        writer_note(
            writer,
            "With a buffer of %zu KiB a CPU at this rate, only %u bytes of each stack were copied. For "
            "more, lower --frequency, or raise 'ulimit -l' or kernel.perf_event_mlock_kb.",
            rings_bytes(sampler->rings) / 1024, layout->sample_stack_user);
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
    if (sampler->machine->can.build_ids)
        perf_ask_build_ids(attribute);
}

// Returns the descriptor, which `owner` now has; or -1 with errno.
static int open_on_ring(PerfSampler *sampler, struct perf_event_attr attribute, Watch watch, guint cpu_index,
                        GArray *owner)
{
    auto_close int fd = perf_open(attribute, watch, g_array_index(sampler->machine->cpus, int, cpu_index));
    if (fd < 0 || !rings_connect(sampler->rings, cpu_index, fd))
        return -1;
    g_array_append_val(owner, fd);
    return take_descriptor(&fd);
}

static bool open_sampling(PerfSampler *sampler, guint event_index, const EventCode *code, Watch watch,
                          guint cpu_index, bool tracks)
{
    struct perf_event_attr attribute = sampler->layout;
    perf_set_code(&attribute, g_ptr_array_index(sampler->plan->events, event_index), code);
    attribute.exclude_callchain_kernel = attribute.exclude_kernel;
    attribute.freq = true;
    attribute.sample_freq = sampler->plan->frequency_hz;
    if (tracks)
        ask_side_band(sampler, &attribute);
    watch.from_exec &= !sampler->plan->delay_ns;

    int fd = open_on_ring(sampler, attribute, watch, cpu_index, sampler->sampling);
    uint64_t id;
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0)
        return false;
    int_map_set(&sampler->events, id, event_index + 1);
    if (sampler->is_enabled)
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    else if (!watch.from_exec)
        g_array_append_val(sampler->waiting, fd);
    return true;
}

static bool open_tracking(PerfSampler *sampler, Watch watch, guint cpu_index)
{
    struct perf_event_attr attribute = sampler->layout;
    attribute.disabled = watch.from_exec;
    ask_side_band(sampler, &attribute);
    return open_on_ring(sampler, attribute, watch, cpu_index, sampler->tracking) >= 0;
}

// The first event tells of processes too, which spares a descriptor, unless that must start sooner than it.
static bool watch_on_cpu(PerfSampler *sampler, Watch watch, guint cpu_index, const char **failed)
{
    const Plan *plan = sampler->plan;
    int cpu = g_array_index(sampler->machine->cpus, int, cpu_index);
    bool needs_tracking = true, may_track = !plan->delay_ns || !plan_follows_program(plan);
    for (guint i = 0; i < plan->events->len && number_list_contains(plan->cpus, cpu); i++) {
        const Event *event = g_ptr_array_index(plan->events, i);
        const EventCode *code = event_code_for_cpu(event, cpu);
        *failed = event->name;
        if (code && !open_sampling(sampler, i, code, watch, cpu_index, needs_tracking && may_track))
            return false;
        needs_tracking &= !(code && may_track);
    }
    return !needs_tracking || open_tracking(sampler, watch, cpu_index);
}

static bool watch_all(Sampler *base, Watch watch, GError **error)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    const char *failed = "dummy";
    for (guint i = 0; sampler->rings && i < sampler->machine->cpus->len; i++) {
        // ENODEV: the CPU has just gone offline.
        if (watch_on_cpu(sampler, watch, i, &failed) || errno == ENODEV)
            continue;
        int cause = errno;
        g_autofree char *what = watch.kind == WATCH_TASK && !watch.from_exec
                                    ? g_strdup_printf("the event '%s' on thread %d", failed, watch.id)
                                    : g_strdup_printf("the event '%s'", failed);
        errno = cause;
        return cause == ESRCH || perf_fail_to_open(error, what);
    }
    return true;
}

static void start(Sampler *base, RecordSink sink)
{
    PerfSampler *sampler = (PerfSampler *)base;
    sampler->pipeline = pipeline_new(&sampler->layout, rings_reader_count(sampler->rings), sink);
    rings_start(sampler->rings, &sampler->layout, sampler->pipeline);
}

static void enable(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    perf_control_all(sampler->waiting, PERF_EVENT_IOC_ENABLE);
    sampler->is_enabled = true;
}

static void disable(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&sampler->lock);
    perf_control_all(sampler->sampling, PERF_EVENT_IOC_DISABLE);
    sampler->is_enabled = false;
}

static void stop(Sampler *base)
{
    PerfSampler *sampler = (PerfSampler *)base;
    g_mutex_lock(&sampler->lock);
    Rings *rings = g_steal_pointer(&sampler->rings);
    g_mutex_unlock(&sampler->lock);
    g_clear_pointer(&rings, rings_free);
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
        g_array_index(session->events, SessionEvent, int_map_get(&sampler->events, id) - 1).count +=
            values[0];
        lost += values[1];
    }
    return lost;
}

Sampler *perf_sampler_new(const Plan *plan, const Machine *machine, Writer *writer, GError **error)
{
    Rings *rings = rings_new(plan, machine, wanted_ring_bytes(plan), error);
    if (!rings)
        return NULL;
    PerfSampler *sampler = g_new(PerfSampler, 1);
    *sampler = (PerfSampler){
        .base = { watch_all, start, enable, disable, stop, event_of, read_totals, destroy },
        .plan = plan,
        .machine = machine,
        .rings = rings,
        .sampling = descriptors_new(),
        .tracking = descriptors_new(),
        .waiting = g_array_new(false, false, sizeof(int)),
    };
    g_mutex_init(&sampler->lock);
    choose_layout(sampler, writer);
    return &sampler->base;
}
