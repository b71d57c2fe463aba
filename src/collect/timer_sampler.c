// Samples that a library in the workload takes on timer signals, for where perf_event_open is forbidden.
#include "collect/sampler.h"
#include "collect/timer_channel.h"
#include "collect/timer_records.h"

enum {
    READ_PERIOD_US = 10000,
    // How long the reader may be kept from the channel before samples are lost.
    SLACK_MS = 250,
    SLOTS_MIN = 256,
    NOTES_MAX = 8,
};

typedef struct {
    Sampler base;
    Writer *writer;
    TimerChannel *channel;
    GThread *reader;
    Pipeline *pipeline;
    atomic_bool is_stopping;

    // These belong to the reader.
    TimerRecords *records;
    uint64_t complete_ns;
    uint64_t lost;
    GHashTable *noted; // the names of programs that cannot be sampled
} TimerSampler;

static void note_unsampled(TimerSampler *sampler, const char *program, uint64_t verdict)
{
    static const char *const reasons[PRELOAD_VERDICT_COUNT] = {
        [PRELOAD_STATIC] = "it is linked statically",
        [PRELOAD_PRIVILEGED] = "it is setuid, or gains privileges in another way",
        [PRELOAD_FOREIGN] = "it cannot be read, or is no program for this system's C library",
        [PRELOAD_OUT_OF_REACH] = "it was started as another user, in another namespace or from a full stack",
        [PRELOAD_SANDBOXED] = "it set a seccomp filter of its own, which might have killed it for that",
    };
    if (verdict >= G_N_ELEMENTS(reasons) || !reasons[verdict] ||
        g_hash_table_size(sampler->noted) > NOTES_MAX)
        return;
    g_hash_table_add(sampler->noted, g_strdup(program));
    if (g_hash_table_size(sampler->noted) > NOTES_MAX)
        writer_note(sampler->writer, "More programs than these were not sampled.");
    else
        writer_note(
            sampler->writer,
            "Not sampled: %s, and what it started. Timer signals need a library to work inside it, and %s.",
            program, reasons[verdict]);
}

static void take_message(const MessageHead *head, const char *body, void *context)
{
    TimerSampler *sampler = context;
    if (head->kind == MESSAGE_UNSAMPLED) {
        g_autofree char *program = g_strndup(body, head->body_bytes);
        note_unsampled(sampler, program, head->value);
    }
    timer_records_add(sampler->records, head, body);
}

static void read_channel(TimerSampler *sampler)
{
    GByteArray *batch = pipeline_new_batch(sampler->pipeline);
    uint64_t now_ns = monotonic_ns(), lost = sampler->channel->shared->lost;
    timer_records_begin(sampler->records, batch, sampler->complete_ns + 1,
                        now_ns + READ_PERIOD_US * NS_PER_US);
    timer_channel_drain(sampler->channel, take_message, sampler);
    timer_records_catch_up(sampler->records);
    if (lost > sampler->lost)
        timer_records_add_lost(sampler->records, lost - sampler->lost);
    sampler->lost = MAX(sampler->lost, lost);
    sampler->complete_ns = now_ns - TIMER_RECORDS_LAG_NS;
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
    struct perf_event_attr layout = timer_records_layout();
    sampler->pipeline = pipeline_new(&layout, 1, sink);
    sampler->reader = g_thread_new("sonde-reader", read_until_stopped, sampler);
}

static void enable(Sampler *base)
{
    ((TimerSampler *)base)->channel->shared->phase = CHANNEL_SAMPLING;
}

static void disable(Sampler *base)
{
    ((TimerSampler *)base)->channel->shared->phase = CHANNEL_CLOSED;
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
    return ((TimerSampler *)base)->channel->shared->lost;
}

static void destroy(Sampler *base)
{
    TimerSampler *sampler = (TimerSampler *)base;
    stop(base);
    g_hash_table_unref(sampler->noted);
    timer_records_free(sampler->records);
    timer_channel_free(sampler->channel);
    g_free(sampler);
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
    };
}

Sampler *timer_sampler_new(const Plan *plan, const Machine *machine, Writer *writer, GError **error)
{
    TimerChannel *channel = timer_channel_new(settings_for(plan, machine), error);
    if (!channel)
        return NULL;
    TimerSampler *sampler = g_new(TimerSampler, 1);
    *sampler = (TimerSampler){
        .base = { watch, start, enable, disable, stop, event_of, read_totals, destroy },
        .writer = writer,
        .channel = channel,
        .records = timer_records_new(),
        .noted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    const char *program = plan->command[0];
    PreloadVerdict verdict = preload_judge(program, preload_search_path(environ), channel->settings.loader);
    if (verdict == PRELOAD_POSSIBLE)
        sampler->base.library = channel->library_path;
    note_unsampled(sampler, program, verdict);
    return &sampler->base;
}
