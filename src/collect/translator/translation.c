#include "collect/translator/translation.h"

#include "collect/injection/injection.h"
#include "collect/translator/counts.h"
#include "collect/translator/samples.h"

// A thread fills its ring of traces in about a millisecond.
enum { IDLE_US = 10000, BURST_US = 200, MESSAGE_SLOTS = 64 };

struct Translation {
    const Plan *plan;
    Writer *writer;
    Injection *injection; // NULL if there is no translator here; and then so is `images`
    const char *library;
    Images *images;
    CacheGeometry geometry;
    CacheModel *model; // NULL unless the plan asks for it, as is `bursts`
    Bursts *bursts;
    Sampler *sampler;
    Processes *processes;
    RecordSink recorder;
    GThread *reader;
    atomic_bool is_stopping;

    GMutex lock;
    uint64_t origin_ns, period_ns, end_ns;
    bool is_counting, has_lost_counts;
};

static const InjectedLibrary library = { "translator", "counted",
                                         "Counting needs a library to work inside it" };

// NULL, or why there is no translator here.
static const char *find_obstacle(void)
{
    Decoder decoder;
    const char *obstacle = decoder_open(ISA_NATIVE, 0, &decoder);
    if (!obstacle && !injection_image_of("[" LIBRARY_FILE_PREFIX "translator]"))
        return "this Sonde was built without the translator";
    return obstacle;
}

static bool prepare(Translation *translation, GError **error)
{
    const Plan *plan = translation->plan;
    ChannelSettings settings = { .slot_count = MESSAGE_SLOTS, .table_bytes = sizeof(Directory) };
    Injection *injection = translation->injection =
        injection_new(&library, settings, translation->writer, error);
    if (!injection)
        return false;
    Directory *directory = channel_table(injection->shared, &injection->settings);
    directory->traces = cache_geometry_load(plan->details, &translation->geometry);
    translation->images = images_new(directory, error);
    translation->library = injection_path_for(injection, plan->command[0]);
    if (translation->library && plan->source == SOURCE_TIMER_SIGNALS)
        writer_note(translation->writer,
                    "Timer signals cannot tell the translator's time from the program's, so "
                    "rates are too low for code that is short-lived or makes many calls.");
    return translation->images;
}

Translation *translation_new(const Plan *plan, Writer *writer, GError **error)
{
    Translation *translation = g_new(Translation, 1);
    *translation = (Translation){ plan, writer, .end_ns = UINT64_MAX };
    g_mutex_init(&translation->lock);
    const char *obstacle =
        plan->command ? find_obstacle() : "only a program that Sonde starts can be translated";
    if (obstacle) {
        writer_note(writer, "Nothing was counted: %s.", obstacle);
    } else if (!prepare(translation, error)) {
        translation_free(translation);
        return NULL;
    }
    return translation;
}

void translation_free(Translation *translation)
{
    g_clear_pointer(&translation->images, images_free);
    g_clear_pointer(&translation->injection, injection_free);
    g_mutex_clear(&translation->lock);
    g_free(translation);
}

const char *translation_library(const Translation *translation)
{
    return translation->library;
}

static Period period_of(const Translation *translation)
{
    return (Period){ translation->images, translation->writer, translation->bursts, translation->period_ns };
}

static void end_period(Translation *translation, uint64_t now_ns)
{
    Images *images = translation->images;
    Period period = period_of(translation);
    for (guint i = 0; i < images->all->len;) {
        Image *image = images->all->pdata[i];
        bool is_over = images_is_over(images, image);
        image_read_counters(image);
        translation->has_lost_counts |= !counts_write(&period, image);
        counts_write_labels(&period, image);
        if (is_over)
            images_remove(images, image);
        i += !is_over;
    }
    if (translation->model)
        cache_model_write(translation->model, period.time_ns, false);
    translation->period_ns = (now_ns - translation->origin_ns) / COUNTS_PERIOD_NS * COUNTS_PERIOD_NS;
}

// Before the origin, it only forgets.
static void skip(Translation *translation, bool starts_counting)
{
    Images *images = translation->images;
    for (guint i = images->all->len; i-- > 0;) {
        if (images_is_over(images, images->all->pdata[i]))
            images_remove(images, images->all->pdata[i]);
        else if (starts_counting)
            counts_skip(images->all->pdata[i]);
    }
    translation->is_counting = starts_counting;
}

static void do_chores(Translation *translation)
{
    images_read(translation->images);
    injection_drain(translation->injection, NULL, NULL);
    uint64_t now_ns = monotonic_ns();
    if (!translation->is_counting)
        skip(translation, now_ns >= translation->origin_ns);
    else if (now_ns >= translation->origin_ns + translation->period_ns + COUNTS_PERIOD_NS)
        end_period(translation, now_ns);
}

static BurstState advance_bursts(Translation *translation)
{
    BurstState busiest = BURST_NONE;
    const GPtrArray *all = translation->images->all;
    for (guint i = 0; translation->bursts && i < all->len; i++) {
        BurstState state = bursts_advance(translation->bursts, all->pdata[i]);
        busiest = MAX(busiest, state);
    }
    return busiest;
}

static void *read_until_stopped(void *context)
{
    Translation *translation = context;
    for (uint64_t chores_ns = 0; !translation->is_stopping;) {
        g_mutex_lock(&translation->lock);
        if (!translation->is_stopping && monotonic_ns() >= chores_ns) {
            do_chores(translation);
            chores_ns = monotonic_ns() + IDLE_US * NS_PER_US;
        }
        BurstState state = advance_bursts(translation);
        g_mutex_unlock(&translation->lock);
        if (state != BURST_FLOWING)
            g_usleep(state == BURST_WAITING ? BURST_US : IDLE_US);
    }
    return NULL;
}

static void write_time(Translation *translation, const MappedSample *sample)
{
    const PerfRecord *record = &sample->record;
    Process *process = processes_of_sample(translation->processes, record);
    if (!process || record->time_ns < translation->origin_ns || record->time_ns >= translation->end_ns)
        return;
    BlockTimeRecord time = {
        .time_ns = record->time_ns - translation->origin_ns,
        .weight = record->sample.period,
        .thread = processes_thread_id(translation->processes, process, record->tid),
        .frame = sample->frame,
        .kind = sample->kind,
        .label = writer_text(translation->writer, *sample->label ? sample->label : NULL),
    };
    writer_add(translation->writer, RECORD_BLOCK_TIME, &time);
}

static void take(const PerfRecord *record, uint32_t tag, void *context)
{
    Translation *translation = context;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&translation->lock);
    if (translation->images)
        images_catch_up(translation->images, record->time_ns, record);
    if (record->type != PERF_RECORD_SAMPLE) {
        translation->recorder.take(record, tag, translation->recorder.context);
        return;
    }
    MappedSample sample;
    sample_map_back(translation->images, translation->processes, record,
                    translation->plan->source == SOURCE_TIMER_SIGNALS, &sample);
    translation->recorder.take(&sample.record, tag, translation->recorder.context);
    Sampler *sampler = translation->sampler;
    if (sampler->event_of(sampler, record->id) == 0)
        write_time(translation, &sample);
}

static void advance(uint64_t time_ns, void *context)
{
    Translation *translation = context;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&translation->lock);
    if (translation->images)
        images_catch_up(translation->images, time_ns, NULL);
    translation->recorder.advance(time_ns, translation->recorder.context);
}

RecordSink translation_start(Translation *translation, Sampler *sampler, Recorder *recorder,
                             uint64_t origin_ns)
{
    Converter *converter = recorder_converter(recorder);
    translation->sampler = sampler;
    translation->processes = converter_processes(converter);
    translation->recorder = recorder_sink(recorder);
    translation->origin_ns = origin_ns;
    translation->is_counting = !translation->plan->delay_ns;
    if (translation->plan->duration_ns)
        translation->end_ns = origin_ns + translation->plan->duration_ns;
    if (translation->images) {
        translation->images->processes = translation->processes;
        if (translation->images->directory->traces) {
            translation->model = cache_model_new(&translation->geometry, converter_modules(converter));
            translation->bursts =
                bursts_new(translation->images, translation->model, translation->plan->traces_sparingly);
        }
        translation->reader = g_thread_new("sonde-counts", read_until_stopped, translation);
    }
    return (RecordSink){ take, advance, translation };
}

void translation_end(Translation *translation)
{
    translation->is_stopping = true;
    g_mutex_lock(&translation->lock);
    translation->end_ns = MIN(translation->end_ns, monotonic_ns());
    if (translation->reader) {
        images_read(translation->images);
        if (!translation->is_counting)
            skip(translation, true);
        POINTERS_FOR_EACH(Image, image, translation->images->all)
            image_freeze(image);
        translation->images->is_closed = true;
        translation->injection->shared->phase = CHANNEL_CLOSED;
    }
    g_mutex_unlock(&translation->lock);
}

static void note_lapses(const Translation *translation)
{
    static const char *const notes[LAPSE_COUNT] = {
        [LAPSE_GENERATED_CODE] =
            "A thread entered code that was generated or may be changed as the program runs. "
            "From then on it ran natively, and neither it nor what it started was counted.",
        [LAPSE_LATE_CODE] =
            "After one thread had gone native, another entered code that was loaded or generated as the "
            "program "
            "ran, which the first could have replaced unseen. From then on it ran natively too.",
        [LAPSE_INSTRUCTION] = "A thread did something that the translator cannot follow. From then on it ran "
                              "natively, and neither it nor what it started was counted.",
        [LAPSE_NO_MEMORY] =
            "The translator could not get the memory or the files that it needs, so part of the "
            "program was not counted. Raise the limits of ulimit -v, -f and -n.",
        [LAPSE_SANDBOX] =
            "A thread set a seccomp filter, which might have killed it for being translated. From "
            "then on it ran natively, and neither it nor what it started was counted.",
        [LAPSE_LABELS] =
            "A thread marked regions with more than 128 labels, and the later ones were left out.",
    };
    for (Lapse lapse = 0; lapse < LAPSE_COUNT; lapse++)
        if (translation->images->directory->lapses[lapse])
            writer_note(translation->writer, "%s", notes[lapse]);
    if (translation->has_lost_counts)
        writer_note(translation->writer,
                    "Some counts are missing, as the code that they belong to could not be "
                    "told. Totals are too low.");
}

void translation_finish(Translation *translation)
{
    if (!translation->reader)
        return;
    g_thread_join(g_steal_pointer(&translation->reader));
    injection_drain(translation->injection, NULL, NULL);
    images_catch_up(translation->images, translation->end_ns, NULL);
    // A program that still runs has stopped tracing at the latest when its ring is full.
    while (advance_bursts(translation) == BURST_FLOWING) {
    }
    Period period = period_of(translation);
    POINTERS_FOR_EACH(Image, image, translation->images->all) {
        translation->has_lost_counts |= !counts_write(&period, image);
        counts_write_labels(&period, image);
    }
    if (translation->model)
        cache_model_write(translation->model, period.time_ns, true);
    g_clear_pointer(&translation->bursts, bursts_free);
    g_clear_pointer(&translation->model, cache_model_free);
    note_lapses(translation);
}
