// The plan's counters, read through the installed perf into the series that Sonde's own opener would fill.
#include "collect/source.h"

#include "base/int_map.h"
#include "collect/counters/trial.h"
#include "collect/perf_stat/process.h"
#include "recording/perf_command.h"

enum { PARTS = PERF_PART_UNCORE + 1 };

typedef struct {
    const Counter *counter;
    const CounterGroup *group;
    uint32_t group_number;
    bool failed_trial; // perf would give the 0 of a blocked event as a count
    bool was_counted, is_unsupported;
} Listed;

// What the rows of one series add up to in this tick.
typedef struct {
    ReadingRecord reading;
    bool has_rows;
    double enabled_share; // of the time by the clock, when it last counted
} Tally;

typedef struct {
    Source base;
    const SourceParts *parts;
    PerfProcess *processes[PARTS];
    GArray *counters; // of Listed, by the numbers in their names
    GArray *tallies;
    IntMap indexes; // from that number and the CPU to a tally's index, plus 1
} PerfStatSource;

static uint64_t series_key(guint number, int cpu)
{
    return int_map_pair(number + 1, (uint32_t)cpu);
}

static void define_series(PerfStatSource *source, guint number, int cpu)
{
    const Listed *listed = &g_array_index(source->counters, Listed, number);
    SeriesName name = { listed->counter->name,
                        listed->group->pmu->name,
                        "perf stat",
                        .has_cpu = cpu >= 0,
                        .cpu = cpu,
                        .group = listed->group_number,
                        .scale = listed->counter->scale };
    Tally tally = { .reading.series = writer_series(source->parts->writer, name), .enabled_share = 1 };
    int_map_set(&source->indexes, series_key(number, cpu), g_array_append_val(source->tallies, tally)->len);
}

static void list_counters(PerfStatSource *source)
{
    const Plan *plan = source->parts->plan;
    uint32_t group_number = 0;
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups) {
        group_number++;
        g_autoptr(json_t) failed = json_object();
        g_ptr_array_unref(trial_run(group, source->parts->machine, failed));
        json_object_update(json_object_get(source->parts->session->details, "missing"), failed);
        ARRAY_FOR_EACH(const Counter, counter, group->counters) {
            guint number = source->counters->len;
            g_array_append_vals(
                source->counters,
                &(Listed){ counter, group, group_number, json_object_get(failed, counter->name) != NULL }, 1);
            if (plan_follows_program(plan) && !group->is_uncore)
                define_series(source, number, -1);
            else
                ARRAY_FOR_EACH(const int, cpu, group->cpus)
                    define_series(source, number, *cpu);
        }
    }
}

static void take_row(const StatRow *row, uint64_t span_ns, void *context)
{
    PerfStatSource *source = context;
    guint number = (guint)g_ascii_strtoull(row->event.start + 1, NULL, 10);
    bool is_ours = row->event.start[0] == 'c' && g_ascii_isdigit(row->event.start[1]);
    guint index = is_ours ? (guint)int_map_get(&source->indexes, series_key(number, row->cpu)) : 0;
    if (!index || g_array_index(source->counters, Listed, number).failed_trial)
        return;
    Listed *listed = &g_array_index(source->counters, Listed, number);
    Tally *tally = &g_array_index(source->tallies, Tally, index - 1);
    listed->is_unsupported |= row->outcome == STAT_NOT_SUPPORTED;
    listed->was_counted |= row->outcome == STAT_COUNTED;
    tally->has_rows |= row->outcome != STAT_NOT_SUPPORTED;
    if (row->outcome == STAT_COUNTED) {
        ReadingRecord part = stat_row_reading(row, row->count * MAX(stat_row_factor(row), 1));
        tally->reading.value += part.value;
        tally->reading.enabled_ns += part.enabled_ns;
        tally->reading.running_ns += part.running_ns;
        tally->enabled_share = (double)part.enabled_ns / (double)MAX(span_ns, 1);
    } else if (row->percent < 100) {
        // It had no turn, and perf does not say for how long. 100% would be a target that did not run.
        tally->reading.enabled_ns += (uint64_t)(tally->enabled_share * (double)span_ns) + 1;
    }
}

static void write_tallies(PerfStatSource *source, const Tick *tick)
{
    ARRAY_FOR_EACH(Tally, tally, source->tallies) {
        tally->reading.time_ns = tick->time_ns;
        tally->reading.span_ns = tick->span_ns;
        if (tally->has_rows)
            writer_add(tick->writer, RECORD_READING, &tally->reading);
        *tally = (Tally){ .reading.series = tally->reading.series, .enabled_share = tally->enabled_share };
    }
}

static void note_missing(const PerfStatSource *source)
{
    json_t *missing = json_object_get(source->parts->session->details, "missing");
    ARRAY_FOR_EACH(const Listed, listed, source->counters)
        if (listed->is_unsupported && !listed->was_counted)
            json_object_set_new(missing, listed->counter->name,
                                json_string(stat_outcome_reason(STAT_NOT_SUPPORTED)));
}

static void poll_processes(Source *base, const Tick *tick)
{
    PerfStatSource *source = (PerfStatSource *)base;
    for (int part = 0; part < PARTS; part++) {
        g_autoptr(GError) error = NULL;
        if (!source->processes[part] ||
            perf_process_read(source->processes[part], tick->is_first ? NULL : take_row, source, &error))
            continue;
        writer_note(tick->writer, "Counts are missing from %.1f s on, as %s.", seconds_of(tick->time_ns),
                    error->message);
        g_clear_pointer(&source->processes[part], perf_process_free);
        ARRAY_FOR_EACH(Tally, tally, source->tallies)
            tally->has_rows = false;
    }
    write_tallies(source, tick);
    if (tick->is_last)
        note_missing(source);
}

static void destroy(Source *base)
{
    PerfStatSource *source = (PerfStatSource *)base;
    for (int part = 0; part < PARTS; part++)
        g_clear_pointer(&source->processes[part], perf_process_free);
    g_array_unref(source->counters);
    g_array_unref(source->tallies);
    int_map_clear(&source->indexes);
    g_free(source);
}

Source *perf_stat_source_new(const SourceParts *parts, GError **error)
{
    PerfStatSource *source = g_new(PerfStatSource, 1);
    *source = (PerfStatSource){ { poll_processes, destroy },
                                parts,
                                .counters = g_array_new(false, false, sizeof(Listed)),
                                .tallies = g_array_new(false, false, sizeof(Tally)) };
    list_counters(source);
    for (int part = 0; part < PARTS; part++) {
        g_autoptr(GPtrArray) options = perf_part_options(parts->plan, (PerfPart)part, parts->pids);
        if (options && !(source->processes[part] = perf_process_start(options, error))) {
            destroy(&source->base);
            return NULL;
        }
    }
    return &source->base;
}
