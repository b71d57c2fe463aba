#include "collect/power/survey.h"

#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>

// Readings are whole numbers, so states are kept in thousandths.
#define STEPS_PER_UNIT 1000.0
#define VALUE_MAX 1e15
#define STOP_PATIENCE_NS (500 * NS_PER_MS)

enum { SERIES_MAX = 1 << 16 };

typedef struct {
    SeriesName name;
    Id id; // 0 until a tick has seen it
    double value;
    bool is_fresh;
} State;

// The source and the thread each hold a reference.
struct Survey {
    Source source;
    Surveyor surveyor;
    uint64_t period_ns;
    int stop_fd, hurry_fd;
    bool has_thread;

    GMutex lock; // of the rest
    GCond changed;
    GHashTable *by_key;
    GPtrArray *states; // of State *, in the order in which they came
    GStringChunk *texts;
    GPtrArray *notes;
    uint64_t late_ns; // when the survey under way will have left a gap; 0 between surveys
    bool has_surveyed, has_ended, was_late;
};

static void survey_clear(void *pointer)
{
    Survey *survey = pointer;
    survey->surveyor.free(survey->surveyor.context);
    close_descriptor(&survey->stop_fd);
    close_descriptor(&survey->hurry_fd);
    g_hash_table_unref(survey->by_key);
    g_ptr_array_unref(survey->states);
    g_string_chunk_free(survey->texts);
    g_ptr_array_unref(survey->notes);
    g_mutex_clear(&survey->lock);
    g_cond_clear(&survey->changed);
}

static const char *keep(Survey *survey, const char *text)
{
    return text ? g_string_chunk_insert_const(survey->texts, text) : NULL;
}

void survey_put(Survey *survey, SeriesName series, double value)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    g_autofree char *key = g_strdup_printf("%s\n%s\n%d\n%s", series.name, series.source, series.cpu,
                                           series.instance ? series.instance : "");
    State *state = g_hash_table_lookup(survey->by_key, key);
    if (!(fabs(value) < VALUE_MAX) || (!state && survey->states->len >= SERIES_MAX))
        return;
    if (!state) {
        series.name = keep(survey, series.name);
        series.instance = keep(survey, series.instance);
        series.source = keep(survey, series.source);
        series.scale = 1 / STEPS_PER_UNIT;
        state = g_new(State, 1);
        *state = (State){ series };
        g_ptr_array_add(survey->states, state);
        g_hash_table_insert(survey->by_key, g_steal_pointer(&key), state);
    }
    state->value = value;
    state->is_fresh = true;
}

void survey_note(Survey *survey, const char *format, ...)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    va_list values;
    va_start(values, format);
    g_ptr_array_add(survey->notes, g_strdup_vprintf(format, values));
    va_end(values);
}

int survey_stop_fd(const Survey *survey)
{
    return survey->stop_fd;
}

static void raise_flag(Survey *survey, bool *flag)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    *flag = true;
    g_cond_signal(&survey->changed);
}

static bool wait_for_flag(Survey *survey, const bool *flag, uint64_t patience_ns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    gint64 deadline_us = g_get_monotonic_time() + (gint64)(patience_ns / NS_PER_US);
    while (!*flag)
        if (!g_cond_wait_until(&survey->changed, &survey->lock, deadline_us))
            break;
    return *flag;
}

// False if the thread should end.
static bool sleep_until(Survey *survey, uint64_t due_ns)
{
    uint64_t left_ns = due_ns - MIN(due_ns, monotonic_ns());
    struct timespec left = { (time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S) };
    struct pollfd events[] = { { survey->stop_fd, POLLIN }, { survey->hurry_fd, POLLIN } };
    ppoll(events, G_N_ELEMENTS(events), &left, NULL);
    if (events[1].revents)
        eventfd_read(survey->hurry_fd, &(eventfd_t){ 0 });
    return !events[0].revents;
}

// Sets the time at which the survey that begins now is late, or 0 as one ends. Returns whether any has been.
static bool expect_by(Survey *survey, uint64_t late_ns)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    survey->was_late |= survey->late_ns && monotonic_ns() > survey->late_ns;
    survey->late_ns = late_ns;
    return survey->was_late;
}

static void *run(void *pointer)
{
    Survey *survey = pointer;
    const Surveyor *surveyor = &survey->surveyor;
    uint64_t due_ns = monotonic_ns() + survey->period_ns / 2;
    if (surveyor->begin)
        surveyor->begin(survey, surveyor->context);
    for (bool goes_on = true; goes_on && sleep_until(survey, due_ns);) {
        expect_by(survey,
                  monotonic_ns() + (survey->has_surveyed ? survey->period_ns : surveyor->patience_ns));
        goes_on = surveyor->take(survey, surveyor->context);
        expect_by(survey, 0);
        raise_flag(survey, &survey->has_surveyed);
        for (uint64_t now_ns = monotonic_ns(); due_ns <= now_ns;)
            due_ns += survey->period_ns;
    }
    raise_flag(survey, &survey->has_ended);
    g_atomic_rc_box_release_full(survey, survey_clear);
    return NULL;
}

static void record_fresh(Survey *survey, const Tick *tick)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&survey->lock);
    POINTERS_FOR_EACH(State, state, survey->states) {
        if (!state->id)
            state->id = writer_series(tick->writer, state->name);
        if (state->is_fresh)
            tick_add(tick, state->id, llround(state->value * STEPS_PER_UNIT));
        state->is_fresh = false;
    }
    POINTERS_FOR_EACH(const char, note, survey->notes)
        writer_note(tick->writer, "%s", note);
    g_ptr_array_set_size(survey->notes, 0);
}

static void conclude(Survey *survey, Writer *writer)
{
    const Surveyor *surveyor = &survey->surveyor;
    if (!wait_for_flag(survey, &survey->has_surveyed, 0))
        eventfd_write(survey->hurry_fd, 1);
    if (!wait_for_flag(survey, &survey->has_surveyed, surveyor->patience_ns))
        writer_note(writer, "%s", surveyor->overdue);
    else if (surveyor->gapped && expect_by(survey, 0))
        writer_note(writer, "%s", surveyor->gapped);
}

static void poll_survey(Source *source, const Tick *tick)
{
    Survey *survey = (Survey *)source;
    if (tick->is_first) {
        g_thread_unref(g_thread_new("survey", run, g_atomic_rc_box_acquire(survey)));
        survey->has_thread = true;
        return;
    }
    if (tick->is_last)
        conclude(survey, tick->writer);
    record_fresh(survey, tick);
}

static void destroy(Source *source)
{
    Survey *survey = (Survey *)source;
    if (survey->has_thread) {
        eventfd_write(survey->stop_fd, 1);
        wait_for_flag(survey, &survey->has_ended, STOP_PATIENCE_NS);
    }
    g_atomic_rc_box_release_full(survey, survey_clear);
}

Source *survey_source_new(const SourceParts *parts, Surveyor surveyor, GError **error)
{
    uint64_t tick_ns = parts->plan->poll_ns;
    Survey *survey = g_atomic_rc_box_new(Survey);
    *survey = (Survey){
        { poll_survey, destroy },
        surveyor,
        .period_ns = MAX((surveyor.least_period_ns + tick_ns - 1) / tick_ns, 1) * tick_ns,
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .hurry_fd = eventfd(0, EFD_CLOEXEC),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .states = g_ptr_array_new_with_free_func(g_free),
        .texts = g_string_chunk_new(KIB),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    g_mutex_init(&survey->lock);
    g_cond_init(&survey->changed);
    if (survey->stop_fd >= 0 && survey->hurry_fd >= 0)
        return &survey->source;
    fail_errno(error, "cannot start to read sensors");
    destroy(&survey->source);
    return NULL;
}
