// The waits of a launched program, as the library in inject/locks/ counts them.
#include "collect/locks/library_source.h"

#include "collect/injection/listener.h"
#include "collect/locks/table_reader.h"

enum {
    SLOTS = 1024,
    // For each reading: how many stacks are wanted, and how many more for new locks.
    SAMPLES_MAX = 40,
    EARLY_SAMPLES = 16,
    EARLY_SAMPLES_SAVED = 256,
    // Surveys get this small a part of the time.
    SURVEY_PAUSE_FACTOR = 50,
};

#define READ_PERIOD_NS (10 * NS_PER_MS)
#define SURVEY_PERIOD_NS (30 * NS_PER_MS)
#define SAMPLE_PERIOD_MIN_NS NS_PER_MS
// It must fit 32 bits.
#define SAMPLE_PERIOD_MAX_NS (4 * NS_PER_S)
// How long a sub-report waits for its lines.
#define INTERVAL_PATIENCE_NS (50 * NS_PER_MS)

typedef struct {
    Source base;
    const Plan *plan;
    Writer *writer;
    Injection *injection;
    LockTable *table;
    GThread *thread;

    GMutex mutex; // of all that follows
    GCond stop;
    bool is_stopping;
    Listener *listener;
    Ledger *ledger;
    TableReader *reader;
    uint32_t locks_known;
    uint64_t sample_period_ns;
    uint64_t origin_ns;
} LocksSource;

static void take_sample(const MessageHead *head, Id stack, void *context)
{
    table_reader_take_sample(((LocksSource *)context)->reader, head, stack);
}

// A new lock is named at once, and may be in a library that has just been opened.
static guint read_messages(LocksSource *source)
{
    uint32_t locks_used = source->table->locks_used;
    guint samples = listener_drain(source->listener, locks_used != source->locks_known);
    table_reader_meet_locks(source->reader, source->locks_known = locks_used);
    return samples;
}

// Each stack costs the program a few microseconds, some of them with its lock held.
static void ration_samples(LocksSource *source, guint samples)
{
    uint64_t period_ns = source->sample_period_ns;
    period_ns = samples > SAMPLES_MAX       ? period_ns * 2
                : samples < SAMPLES_MAX / 4 ? period_ns * 3 / 4
                                            : period_ns;
    source->table->period_ns = source->sample_period_ns =
        CLAMP(period_ns, SAMPLE_PERIOD_MIN_NS, SAMPLE_PERIOD_MAX_NS);
    int64_t early = source->table->early_samples;
    source->table->early_samples = (int32_t)CLAMP(early + EARLY_SAMPLES, 0, EARLY_SAMPLES_SAVED);
}

static void *read_until_stopped(void *context)
{
    LocksSource *source = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->mutex);
    for (uint64_t survey_ns = 0; !source->is_stopping;) {
        uint64_t began_ns = monotonic_ns();
        ration_samples(source, read_messages(source));
        uint64_t read_ns = monotonic_ns();
        if (read_ns >= survey_ns) {
            table_reader_survey(source->reader, began_ns);
            uint64_t pause_ns = (monotonic_ns() - read_ns) * SURVEY_PAUSE_FACTOR;
            survey_ns = began_ns + CLAMP(pause_ns, SURVEY_PERIOD_NS, 10 * SURVEY_PERIOD_NS);
        }
        g_cond_wait_until(&source->stop, &source->mutex,
                          g_get_monotonic_time() + (int64_t)(READ_PERIOD_NS / NS_PER_US));
    }
    return NULL;
}

static void note_shortfalls(LocksSource *source)
{
    uint64_t lost = source->injection->shared->lost;
    if (lost)
        writer_note(source->writer,
                    "Stacks that came too fast to be read: %" G_GUINT64_FORMAT
                    ". The times of the locks are whole, but not their division among stacks.",
                    lost);
    if (source->table->locks_used >= TABLE_LOCKS_MAX)
        writer_note(source->writer,
                    "More than %d locks were waited for. The rest are counted together, with no holders.",
                    TABLE_LOCKS_MAX);
}

static void poll_locks(Source *base, const Tick *tick)
{
    LocksSource *source = (LocksSource *)base;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->mutex);
    uint64_t now_ns = monotonic_ns();
    source->origin_ns = tick->is_first ? now_ns : source->origin_ns;
    read_messages(source);
    table_reader_survey(source->reader, now_ns);
    table_reader_count(source->reader, source->origin_ns, tick->is_last);
    if (tick->is_first) {
        ledger_discard(source->ledger);
        return;
    }
    if (tick->is_last)
        note_shortfalls(source);
    ledger_write(source->ledger, tick->time_ns);
    converter_settle(listener_namer(source->listener)->converter, now_ns,
                     source->plan->shows_intervals ? INTERVAL_PATIENCE_NS : 0);
    writer_flush(source->writer, tick->time_ns + (tick->is_last ? 0 : source->plan->poll_ns));
}

static void destroy(Source *base)
{
    LocksSource *source = (LocksSource *)base;
    g_mutex_lock(&source->mutex);
    source->is_stopping = true;
    g_cond_signal(&source->stop);
    g_mutex_unlock(&source->mutex);
    g_thread_join(source->thread);

    table_reader_free(source->reader);
    ledger_free(source->ledger);
    listener_free(source->listener);
    injection_free(source->injection);
    g_cond_clear(&source->stop);
    g_mutex_clear(&source->mutex);
    g_free(source);
}

Source *locks_source_new(const SourceParts *parts, GError **error)
{
    static const InjectedLibrary library = { "locks", "measured",
                                             "Its waits are timed by a library inside it" };
    ChannelSettings settings = { .slot_count = SLOTS,
                                 .table_bytes = sizeof(LockTable),
                                 .stack_bytes = MESSAGE_BODY_BYTES };
    const char *path;
    Injection *injection =
        injection_require(&library, settings, parts->writer, parts->plan->command[0], &path, error);
    if (!injection)
        return NULL;
    LocksSource *source = g_new(LocksSource, 1);
    *source = (LocksSource){
        .base = { poll_locks, destroy, path },
        .plan = parts->plan,
        .writer = parts->writer,
        .injection = injection,
        .table = channel_table(injection->shared, &injection->settings),
        .listener = listener_new(injection, take_sample, source),
        .ledger = ledger_new(parts->writer),
    };
    source->reader = table_reader_new(source->table, source->ledger, listener_namer(source->listener));
    source->table->early_samples = EARLY_SAMPLES_SAVED;
    ration_samples(source, 0);
    g_mutex_init(&source->mutex);
    g_cond_init(&source->stop);
    source->thread = g_thread_new("sonde-locks", read_until_stopped, source);
    return &source->base;
}
