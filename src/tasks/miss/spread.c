// How the main figure is spread over the levels that served it, latencies, call paths and time.
#include "tasks/miss/study.h"
#include "tasks/profile/tables.h"

static void add_levels_table(const Study *study, Report *report)
{
    static const char *const names[SERVED_COUNT] = {
        [SERVED_UNKNOWN] = "not told",
        [SERVED_L1] = "L1",
        [SERVED_L2] = "L2",
        [SERVED_L3] = "L3",
        [SERVED_PEER_CACHE] = "another core's cache",
        [SERVED_REMOTE_CACHE] = "remote cache",
        [SERVED_MEMORY] = "memory",
        [SERVED_REMOTE_MEMORY] = "remote memory",
        [SERVED_DEVICE] = "device",
    };
    double served[SERVED_COUNT], all = study->hardware_weight;
    memcpy(served, study->served, sizeof served);
    if (study->basis == BASIS_MODEL) {
        double reaching = all = study->total.accesses;
        for (uint32_t level = 0; level < study->geometry.level_count; level++) {
            served[SERVED_L1 + level] = fdim(reaching, study->total.misses[level]);
            reaching = study->total.misses[level];
        }
        served[SERVED_MEMORY] = reaching;
    }
    if (served[SERVED_UNKNOWN] == all)
        return;

    const Column columns[] = {
        { "accesses", "Accesses", UNIT_COUNT, study_method(study), .meaning = "How many this level served." },
        { "share", "Share", UNIT_RATIO, study_method(study),
          .meaning = "Their part of those in this table." },
        { "level", "Served by", UNIT_TEXT, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "levels", "Levels", VIEW_TABLE, columns);
    table->meaning =
        study->basis == BASIS_MODEL
            ? "Where the model found the data of each access."
            : "Where the sampled accesses found their data. The hardware may have dropped the hits.";
    table->text_rows = SERVED_COUNT;
    for (Served level = SERVED_L1; level <= SERVED_COUNT; level++)
        if (served[level % SERVED_COUNT] > 0)
            TABLE_ADD_ROW(table, cell_number(served[level % SERVED_COUNT]),
                          cell_number(served[level % SERVED_COUNT] / all),
                          cell_text(names[level % SERVED_COUNT]));
}

static void add_latency_table(const Study *study, Report *report)
{
    static const Column columns[] = {
        { "share", "Share", UNIT_RATIO, METHOD_SAMPLED, .meaning = "The part of them that took so long." },
        { "from_cycles", "From cycles", UNIT_COUNT, .key = true },
        { "to_cycles", "To", UNIT_COUNT, .key = true },
        { 0 },
    };
    double all = 0;
    for (int bits = 1; bits < LATENCY_BUCKETS; bits++)
        all += study->latencies[bits];
    if (all <= 0)
        return;
    Table *table = report_add_table(report, "latency", "Latency", VIEW_TABLE, columns);
    table->meaning = report_printf(report, "How long the %s took.", study_noun(study));
    table->text_rows = LATENCY_BUCKETS;
    for (int bits = 1; bits < LATENCY_BUCKETS; bits++)
        if (study->latencies[bits] > 0)
            TABLE_ADD_ROW(table, cell_number(study->latencies[bits] / all), cell_number(ldexp(1, bits - 1)),
                          cell_number(ldexp(1, bits) - 1));
}

static int earlier_first(const void *a, const void *b)
{
    return COMPARE(((const Tally *)a)->id, ((const Tally *)b)->id);
}

// The model's periods are its own, and samples go into bins.
static void add_course_table(const Study *study, Report *report)
{
    bool is_time = study->basis == BASIS_TIME;
    const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        { is_time ? "stalled_cpus" : "misses_per_s", is_time ? "Stalled CPUs" : study_title(study),
          is_time ? UNIT_FACTOR : UNIT_PER_SECOND, study_method(study),
          .meaning = "The report's main figure, over time by the clock." },
        { 0 },
    };
    Table *table = report_add_table(
        report, "course", report_printf(report, "%s over time", study_title(study)), VIEW_SERIES, columns);
    table->text_rows = 0;
    double scale = is_time ? study->stacks->seconds_per_weight : 1;
    uint64_t from_ns = study->query->from_ns, end_ns = MIN(study->query->to_ns, study->recording->elapsed_ns);
    g_autoptr(GArray) periods = g_array_copy(study->bins.all);
    for (uint64_t ns = from_ns - from_ns % study->bin_ns; study->basis != BASIS_MODEL && ns < end_ns;
         ns += study->bin_ns)
        if (!tallies_find(&study->bins, ns))
            g_array_append_vals(periods, &(Tally){ ns }, 1);
    g_array_sort(periods, earlier_first);
    for (guint i = 0; i < periods->len; i++) {
        const Tally *period = &g_array_index(periods, Tally, i);
        uint64_t start_ns = MAX(period->id, from_ns), next_ns = i + 1 < periods->len ? period[1].id : end_ns;
        if (next_ns > start_ns)
            TABLE_ADD_ROW(table, cell_duration(start_ns),
                          cell_number(period->weight * scale / seconds_of(next_ns - start_ns)));
    }
}

// Bursts carry no stacks, so beside the model these are of time.
static void add_stack_tables(const Study *study, Report *report)
{
    const char *noun = study->basis == BASIS_MODEL ? "time after accesses" : study_noun(study);
    add_paths_table(study->stacks, report);
    Table *paths = report_find_table(report, "paths");
    paths->title = report_printf(report, "Main call paths, by %s", noun);
    paths->columns[0].meaning = report_printf(report, "The share of the %s that came this way.", noun);
    if (study->query->extent != EXTENT_FULL)
        return;
    add_stacks_table(study->stacks, report);
    report_find_table(report, "stacks")->title = report_printf(report, "Flame graph of %s", noun);
}

void add_miss_spread_tables(const Study *study, Report *report)
{
    if (study->basis != BASIS_TIME)
        add_levels_table(study, report);
    add_latency_table(study, report);
    if (study->recording->session->stacks)
        add_stack_tables(study, report);
    if (study->query->extent == EXTENT_FULL)
        add_course_table(study, report);
}
