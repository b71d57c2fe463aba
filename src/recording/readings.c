#include "recording/readings.h"

#include <math.h>

typedef struct {
    Readings *readings;
    uint64_t start_ns, end_ns, step_ns;
    uint64_t tick_ns; // the time of the latest reading, plus 1
    WindowVisitor *visit;
    void *context;
    GArray *touched; // of Id: the window's series, which may be few of many
} Windows;

static Readings *readings_new(const Recording *recording)
{
    Readings *readings = g_new(Readings, 1);
    *readings =
        (Readings){ recording, .sums = g_new0(SeriesSum, recording_id_limit(recording, RECORD_SERIES)) };
    return readings;
}

void readings_free(Readings *readings)
{
    g_free(readings->sums);
    g_free(readings);
}

static void close_window(Windows *windows)
{
    Readings *readings = windows->readings;
    if (!windows->tick_ns)
        return;
    windows->visit(readings, windows->context);
    ARRAY_FOR_EACH(const Id, series, windows->touched)
        readings->sums[*series] = (SeriesSum){ 0 };
    g_array_set_size(windows->touched, 0);
    readings->span_ns = 0;
}

static void open_window(Windows *windows, uint64_t time_ns)
{
    Readings *readings = windows->readings;
    readings->from_ns = time_ns - (time_ns - windows->start_ns) % windows->step_ns;
    readings->to_ns = readings->from_ns + MIN(windows->step_ns, windows->end_ns - readings->from_ns);
}

static void add_reading(const void *record, void *context)
{
    const ReadingRecord *reading = record;
    Windows *windows = context;
    Readings *readings = windows->readings;
    if (reading->time_ns + 1 != windows->tick_ns) {
        if (windows->visit && reading->time_ns >= readings->to_ns) {
            close_window(windows);
            open_window(windows, reading->time_ns);
        }
        windows->tick_ns = reading->time_ns + 1;
        readings->span_ns += reading->span_ns;
    }

    SeriesSum *sum = &readings->sums[reading->series];
    if (windows->touched && !sum->count)
        g_array_append_vals(windows->touched, &reading->series, 1);
    bool is_total = recording_series(readings->recording, reading->series)->kind == SERIES_TOTAL;
    sum->sum += (double)reading->value * (is_total ? 1 : (double)reading->span_ns);
    sum->span_ns += reading->span_ns;
    sum->enabled_ns += reading->enabled_ns;
    sum->running_ns += reading->running_ns;
    sum->least = sum->count ? MIN(sum->least, reading->value) : reading->value;
    sum->most = sum->count ? MAX(sum->most, reading->value) : reading->value;
    sum->last = reading->value;
    sum->count++;
}

Readings *readings_sum(Recording *recording, uint64_t from_ns, uint64_t to_ns, GError **error)
{
    g_autoptr(Readings) readings = readings_new(recording);
    readings->from_ns = from_ns;
    readings->to_ns = MIN(to_ns, recording->elapsed_ns);
    return recording_read(recording, RECORD_READING, from_ns, to_ns, add_reading, &(Windows){ readings },
                          error)
               ? g_steal_pointer(&readings)
               : NULL;
}

bool readings_by_window(Recording *recording, uint64_t from_ns, uint64_t to_ns, uint64_t step_ns,
                        WindowVisitor *visit, void *context, GError **error)
{
    g_autoptr(Readings) readings = readings_new(recording);
    g_autoptr(GArray) touched = g_array_new(false, false, sizeof(Id));
    Windows windows = { readings,          from_ns,        MIN(to_ns, recording->elapsed_ns),
                        MAX(step_ns, 1),   .visit = visit, .context = context,
                        .touched = touched };
    if (!recording_read(recording, RECORD_READING, from_ns, to_ns, add_reading, &windows, error))
        return false;
    close_window(&windows);
    return true;
}

uint64_t readings_step_ns(const Recording *recording, uint64_t from_ns, uint64_t to_ns, guint most)
{
    uint64_t tick_ns = MAX(recording->session->poll_ns, 1);
    to_ns = MIN(to_ns, recording->elapsed_ns);
    uint64_t last_tick = to_ns > from_ns ? (to_ns - from_ns - 1) / tick_ns : 0;
    return (last_tick / most + 1) * tick_ns;
}

double readings_value(const Readings *readings, Id series)
{
    const SeriesSum *sum = &readings->sums[series];
    const SeriesRecord *record = recording_series(readings->recording, series);
    if (!series || !sum->count || (sum->enabled_ns && !sum->running_ns))
        return NAN;
    if (record->kind != SERIES_TOTAL)
        return record->scale * (sum->span_ns ? sum->sum / (double)sum->span_ns : (double)sum->last);
    bool took_turns = sum->running_ns < sum->enabled_ns;
    return record->scale * sum->sum * (took_turns ? (double)sum->enabled_ns / (double)sum->running_ns : 1);
}

double readings_rate(const Readings *readings, Id series)
{
    uint64_t span_ns = readings->sums[series].span_ns;
    return span_ns ? readings_value(readings, series) / seconds_of(span_ns) : NAN;
}

bool series_is_counter(const Recording *recording, const SeriesRecord *series)
{
    const char *source = recording_text(recording, series->source);
    return source && g_str_has_prefix(source, "perf ");
}
