// The plan's sensors. The kernel has totals at hand, so they are read at the tick; a state may come from
// firmware or over a bus, so it is surveyed.
#include "machine/sensors.h"

#include "collect/power/series.h"
#include "collect/power/survey.h"

#include <fcntl.h>
#include <math.h>

// A socket's energy counter can go round in four minutes, so after a long pause its turns are unknown.
#define UNAMBIGUOUS_SPAN_NS (60 * NS_PER_S)

typedef struct {
    const Sensor *sensor;
    int fd;
    RunningTotal total;
    uint64_t reference, delivered; // as last read from a SENSOR_FEEDBACK
} OpenSensor;

typedef struct {
    Source source;
    GArray *planned; // of Sensor
    GArray *open;    // of OpenSensor
} Sensors;

static void open_sensor_clear(void *pointer)
{
    close_descriptor(&((OpenSensor *)pointer)->fd);
}

static void sensors_free(void *pointer)
{
    Sensors *sensors = pointer;
    g_array_unref(sensors->open);
    g_array_unref(sensors->planned);
    g_free(sensors);
}

static Sensors *sensors_open(const SourceParts *parts, bool totals)
{
    Sensors *sensors = g_new0(Sensors, 1);
    sensors->planned = g_array_ref(parts->plan->sensors);
    sensors->open = g_array_new(false, false, sizeof(OpenSensor));
    g_array_set_clear_func(sensors->open, open_sensor_clear);
    ARRAY_FOR_EACH(const Sensor, sensor, sensors->planned) {
        if ((sensor->kind == SENSOR_TOTAL) != totals)
            continue;
        OpenSensor opened = { sensor, open(sensor->path, O_RDONLY | O_CLOEXEC) };
        if (opened.fd >= 0)
            g_array_append_val(sensors->open, opened);
        else
            writer_note(parts->writer, "Some sensors of %s cannot be read: %s.", sensor->source,
                        g_strerror(errno));
    }
    return sensors;
}

static SeriesName series_of(const Sensor *sensor)
{
    return sensor_series(sensor->quantity, sensor->name, sensor->source, sensor->cpu);
}

typedef struct {
    char bytes[64];
} Line;

// Empty if it cannot be read.
static Line read_line(const OpenSensor *opened)
{
    Line line = { 0 };
    return pread(opened->fd, line.bytes, sizeof line.bytes - 1, 0) > 0 ? line : (Line){ 0 };
}

static void poll_totals(Source *source, const Tick *tick)
{
    ARRAY_FOR_EACH(OpenSensor, opened, ((Sensors *)source)->open) {
        Line line = read_line(opened);
        RunningTotal *total = &opened->total;
        uint64_t range = opened->sensor->range, now = g_ascii_strtoull(line.bytes, NULL, 10);
        bool is_read = g_ascii_isdigit(*line.bytes);
        total->has_last &= is_read && (!range || tick->span_ns < UNAMBIGUOUS_SPAN_NS);
        if (total->has_last && now < total->last && total->last <= range)
            tick_add(tick, total->series, (int64_t)(range - total->last + now));
        if (is_read)
            tick_add_total(tick, total, now);
    }
}

static void destroy_totals(Source *source)
{
    sensors_free(source);
}

Source *sensor_totals_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    Sensors *sensors = sensors_open(parts, true);
    sensors->source = (Source){ poll_totals, destroy_totals };
    ARRAY_FOR_EACH(OpenSensor, opened, sensors->open) {
        SeriesName series = series_of(opened->sensor);
        series.kind = SERIES_TOTAL;
        series.scale = opened->sensor->scale;
        opened->total.series = writer_series(parts->writer, series);
    }
    return &sensors->source;
}

static double read_feedback(OpenSensor *opened)
{
    Line line = read_line(opened);
    const char *second = strstr(line.bytes, " del:");
    uint64_t reference = second ? g_ascii_strtoull(line.bytes + strlen("ref:"), NULL, 10) : 0;
    uint64_t delivered = second ? g_ascii_strtoull(second + strlen(" del:"), NULL, 10) : 0;
    bool have_grown = opened->reference && reference > opened->reference && delivered > opened->delivered;
    double ratio =
        have_grown ? (double)(delivered - opened->delivered) / (double)(reference - opened->reference) : NAN;
    opened->reference = reference;
    opened->delivered = delivered;
    return ratio;
}

static double read_state(OpenSensor *opened)
{
    if (opened->sensor->kind == SENSOR_FEEDBACK)
        return read_feedback(opened);
    Line line = read_line(opened);
    char *end;
    gint64 value = g_ascii_strtoll(line.bytes, &end, 10);
    return end == line.bytes ? NAN : (double)value;
}

static void begin_states(G_GNUC_UNUSED Survey *survey, void *context)
{
    ARRAY_FOR_EACH(OpenSensor, opened, ((Sensors *)context)->open)
        if (opened->sensor->kind == SENSOR_FEEDBACK)
            read_feedback(opened);
}

static bool take_states(Survey *survey, void *context)
{
    Sensors *sensors = context;
    ARRAY_FOR_EACH(OpenSensor, opened, sensors->open)
        survey_put(survey, series_of(opened->sensor), read_state(opened) * opened->sensor->scale);
    return sensors->open->len;
}

Source *sensor_states_source_new(const SourceParts *parts, GError **error)
{
    Surveyor surveyor = { begin_states,
                          take_states,
                          sensors_free,
                          sensors_open(parts, false),
                          .patience_ns = NS_PER_S,
                          .overdue = "Some sensors did not answer in time." };
    return survey_source_new(parts, surveyor, error);
}
