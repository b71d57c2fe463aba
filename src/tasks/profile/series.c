// A profile over time.
#include "tasks/profile/tables.h"

enum { BINS_MAX = 200, LANES_MAX = 64, SAMPLES_PER_BIN_MIN = 20 };

typedef struct {
    const Profile *profile;
    uint64_t from_ns;
    uint64_t bin_ns;
    guint bin_count;
    IntMap lanes;    // a thread to its number, from 1
    double *weights; // by lane and bin; lane 0 is all threads
} Bins;

static void add_sample(const SampleRecord *sample, void *context)
{
    Bins *bins = context;
    if (!filter_takes(&bins->profile->filter, sample))
        return;
    uint64_t bin = MIN((sample->time_ns - bins->from_ns) / bins->bin_ns, bins->bin_count - 1);
    uint64_t lane = int_map_get(&bins->lanes, sample->thread);
    bins->weights[bin] += (double)sample->weight;
    if (lane)
        bins->weights[lane * bins->bin_count + bin] += (double)sample->weight;
}

static double busy_cpus(const Bins *bins, uint64_t lane, guint bin)
{
    return bins->weights[lane * bins->bin_count + bin] * bins->profile->seconds_per_weight /
           seconds_of(bins->bin_ns);
}

static Cell start_of(const Bins *bins, guint bin)
{
    return cell_duration(bins->from_ns + bin * bins->bin_ns);
}

static void add_usage_table(const Bins *bins, Report *report)
{
    static const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        { "busy_cpus", "Busy CPUs", UNIT_FACTOR, METHOD_SAMPLED,
          .meaning = "Sampled CPU time over time by the clock." },
        { 0 },
    };
    Table *table = report_add_table(report, "usage", "CPU use over time", VIEW_SERIES, columns);
    table->meaning = "How many CPUs the sampled code kept busy.";
    table->text_rows = 0;
    for (guint bin = 0; bin < bins->bin_count; bin++)
        TABLE_ADD_ROW(table, start_of(bins, bin), cell_number(busy_cpus(bins, 0, bin)));
}

static void add_activity_table(const Bins *bins, const GArray *threads, Report *report)
{
    static const Column columns[] = {
        { "thread", "Thread", UNIT_TEXT, .key = true },
        { "start_s", "Start", UNIT_SECONDS, .key = true },
        { "end_s", "End", UNIT_SECONDS },
        { "busy_share", "Busy", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "The share of this time that the thread ran." },
        { 0 },
    };
    Table *table = report_add_table(report, "activity", "Threads over time", VIEW_TIMELINE, columns);
    table->meaning = report_printf(report, "When each thread ran, for the busiest %d.", LANES_MAX);
    table->text_rows = 0;
    const Recording *recording = bins->profile->recording;
    for (guint lane = 1; lane <= bins->lanes.count; lane++) {
        const ThreadRecord *thread =
            recording_thread(recording, (Id)g_array_index(threads, Tally, lane - 1).id);
        const char *name = recording_text(recording, thread->name);
        const char *label = report_printf(report, "%s %d", name ? name : "thread", (int)thread->tid);
        for (guint bin = 0; bin < bins->bin_count; bin++)
            if (busy_cpus(bins, lane, bin) > 0)
                TABLE_ADD_ROW(table, cell_text(label), start_of(bins, bin), start_of(bins, bin + 1),
                              cell_number(MIN(busy_cpus(bins, lane, bin), 1)));
    }
}

bool add_time_tables(const Query *query, const Profile *profile, Report *report, GError **error)
{
    uint64_t span_ns = profile->totals.time_ns;
    if (!span_ns || !(profile->seconds_per_weight > 0))
        return true;
    double periods = seconds_of(span_ns) * MAX(query->recording->session->frequency_hz, 1);
    Bins bins = { profile, query->from_ns,
                  .bin_count = (guint)CLAMP(periods / SAMPLES_PER_BIN_MIN, 1, BINS_MAX) };
    bins.bin_ns = MAX(span_ns / bins.bin_count, 1);

    g_auto(Tallies) threads = { g_array_copy(profile->threads.all) };
    tallies_sort(&threads);
    for (guint i = 0; i < MIN(threads.all->len, LANES_MAX); i++)
        int_map_set(&bins.lanes, g_array_index(threads.all, Tally, i).id, i + 1);
    g_autofree double *weights = bins.weights = g_new0(double, (bins.lanes.count + 1) * bins.bin_count);

    bool is_read =
        recording_read_samples(query->recording, query->from_ns, query->to_ns, add_sample, &bins, error);
    if (is_read) {
        add_usage_table(&bins, report);
        add_activity_table(&bins, threads.all, report);
    }
    int_map_clear(&bins.lanes);
    return is_read;
}
