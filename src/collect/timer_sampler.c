// Samples that a library in the workload takes on timer signals, for where perf_event_open is forbidden.
#include "collect/injection/injection.h"
#include "collect/injection/message_records.h"
#include "collect/sampler.h"

enum {
    READ_PERIOD_US = 10000,
    // How long the reader may be kept from the channel before samples are lost.
    SLACK_MS = 250,
    SLOTS_MIN = 256,
};

typedef struct {
    Sampler base;
    Injection *injection;
    GThread *reader;
    Pipeline *pipeline;
    atomic_bool is_stopping;

    // These belong to the reader.
    MessageRecords *records;
    uint64_t complete_ns;
    uint64_t lost;
} TimerSampler;

static void take_message(const MessageHead *head, const char *body, void *context)
{
    message_records_add(context, head, body);
}

static void read_channel(TimerSampler *sampler)
{
    GByteArray *batch = pipeline_new_batch(sampler->pipeline);
    uint64_t now_ns = monotonic_ns(), lost = sampler->injection->shared->lost;
    message_records_begin(sampler->records, batch, sampler->complete_ns + 1,
                          now_ns + READ_PERIOD_US * NS_PER_US);
    injection_drain(sampler->injection, take_message, sampler->records);
    message_records_catch_up(sampler->records);
    if (lost > sampler->lost)
        message_records_add_lost(sampler->records, lost - sampler->lost);
    sampler->lost = MAX(sampler->lost, lost);
    sampler->complete_ns = now_ns - MESSAGE_RECORDS_LAG_NS;
    pipeline_push(sampler->pipeline, 0, batch, sampler->complete_ns);
}

static void *read_until_stopped(void *context)
{
    TimerSampler *sampler = context;
    while (!sampler->is_stopping) {
        read_channel(sampler);
        g_usleep(READ_PERIOD_US);
    }
    return NULL;
}

// The library follows threads and children by itself.
static bool watch(G_GNUC_UNUSED Sampler *base, G_GNUC_UNUSED Watch whom, G_GNUC_UNUSED GError **error)
{
    return true;
}

static void start(Sampler *base, RecordSink sink)
{
    TimerSampler *sampler = (TimerSampler *)base;
    struct perf_event_attr layout = message_records_layout();
    sampler->pipeline = pipeline_new(&layout, 1, sink);
    sampler->reader = g_thread_new("sonde-reader", read_until_stopped, sampler);
}

static void enable(Sampler *base)
{
    ((TimerSampler *)base)->injection->shared->phase = CHANNEL_SAMPLING;
}

static void disable(Sampler *base)
{
    ((TimerSampler *)base)->injection->shared->phase = CHANNEL_CLOSED;
}

static void stop(Sampler *base)
{
    TimerSampler *sampler = (TimerSampler *)base;
    if (!sampler->reader)
        return;
    sampler->is_stopping = true;
    g_thread_join(g_steal_pointer(&sampler->reader));
    read_channel(sampler);
    g_clear_pointer(&sampler->pipeline, pipeline_free);
}

static int event_of(G_GNUC_UNUSED Sampler *base, G_GNUC_UNUSED uint64_t id)
{
    return 0;
}

static uint64_t read_totals(Sampler *base, G_GNUC_UNUSED Session *session)
{
    return ((TimerSampler *)base)->injection->shared->lost;
}

static void destroy(Sampler *base)
{
    TimerSampler *sampler = (TimerSampler *)base;
    stop(base);
    message_records_free(sampler->records);
    injection_free(sampler->injection);
    g_free(sampler);
}

// Whether the kernel sends a CPU timer's signal only on the way back to user mode. Anyone may read the names.
static bool kernel_defers_timers(void)
{
    g_autoptr(FILE) symbols = fopen("/proc/kallsyms", "re");
    for (char line[1024]; symbols && fgets(line, sizeof line, symbols);)
        if (g_str_has_suffix(line, " posix_cpu_timers_work\n"))
            return true;
    return false;
}

static ChannelSettings settings_for(const Plan *plan, const Machine *machine)
{
    uint64_t slots = (uint64_t)plan->cpus->len * plan->frequency_hz * SLACK_MS / 1000;
    // A timer that is to fire at every tick must be due well before it.
    guint haste = plan->frequency_hz < machine->can.tick_hz ? 1 : 4;
    return (ChannelSettings){
        .slot_count = CLAMP(slots, SLOTS_MIN, CHANNEL_SLOTS_MAX),
        .period_ns = NS_PER_S / plan->frequency_hz / haste,
        .stack_bytes = plan->stacks ? MESSAGE_BODY_BYTES : 0,
        .interrupts_sleeps = !kernel_defers_timers(),
    };
}

Sampler *timer_sampler_new(const Plan *plan, const Machine *machine, Writer *writer, GError **error)
{
    static const InjectedLibrary library = { "timer", "sampled",
                                             "Timer signals need a library to work inside it" };
    Injection *injection = injection_new(&library, settings_for(plan, machine), writer, error);
    if (!injection)
        return NULL;
    TimerSampler *sampler = g_new(TimerSampler, 1);
    *sampler = (TimerSampler){
        .base = { watch, start, enable, disable, stop, event_of, read_totals, destroy },
        .injection = injection,
        .records = message_records_new(),
    };
    sampler->base.library = injection_path_for(injection, plan->command[0]);
    return &sampler->base;
}
