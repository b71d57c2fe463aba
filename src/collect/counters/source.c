// The plan's groups of counters, opened on its target and read at each tick.
#include "collect/source.h"

#include "base/files.h"
#include "collect/counters/group.h"
#include "collect/counters/trial.h"
#include "collect/proc.h"

#include <fcntl.h>

// A group on one CPU or one thread.
typedef struct {
    GArray *descriptors;
    uint64_t *last; // the times and values of GroupTotals
    bool starts_itself;
} Copy;

// The copies of a group that add up to one run of series: those of all threads, or that of one CPU.
typedef struct {
    const Pmu *pmu;
    bool is_of_one_core_type; // for a task that may also run on another
    Id first_series;
    guint count;
    GArray *copies;
    uint64_t *grown; // in this tick, laid out as Copy.last
    bool was_read;
} Bank;

enum { ENABLED, RUNNING, VALUES };

typedef struct {
    Source base;
    const SourceParts *parts;
    GArray *banks;
    GHashTable *settings; // the path of each that was changed, to its old text
} CounterSource;

static void copy_clear(void *pointer)
{
    Copy *copy = pointer;
    g_array_unref(copy->descriptors);
    g_free(copy->last);
}

static void bank_clear(void *pointer)
{
    Bank *bank = pointer;
    g_array_unref(bank->copies);
    g_free(bank->grown);
}

static bool write_setting(const char *path, const char *text)
{
    auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write_all(fd, text, strlen(text));
}

static void destroy(Source *base)
{
    CounterSource *source = (CounterSource *)base;
    GHashTableIter settings;
    g_hash_table_iter_init(&settings, source->settings);
    for (void *path, *text; g_hash_table_iter_next(&settings, &path, &text);)
        write_setting(path, text);
    g_hash_table_unref(source->settings);
    g_array_unref(source->banks);
    g_free(source);
}

static void set_multiplex_interval(CounterSource *source, const CounterGroup *group)
{
    g_autofree char *path = g_strconcat(group->pmu->path, "/perf_event_mux_interval_ms", NULL);
    g_autofree char *old = g_hash_table_contains(source->settings, path) ? NULL : file_text("%s", path);
    g_autofree char *wanted = g_strdup_printf("%" G_GUINT64_FORMAT, group->multiplex_ns / NS_PER_MS);
    if (old && write_setting(path, wanted))
        g_hash_table_insert(source->settings, g_steal_pointer(&path), g_steal_pointer(&old));
    else if (old)
        writer_note(source->parts->writer, "Groups took turns every %s ms: only root may set --mux-interval.",
                    old);
}

static Bank *add_bank(CounterSource *source, const CounterGroup *group, const GArray *counters, guint number,
                      int cpu)
{
    const Pmu *pmu = group->pmu;
    Bank bank = {
        pmu,
        cpu < 0 && pmu->is_core && pmu->cpus->len < source->parts->machine->cpus->len,
        .count = counters->len,
        .copies = g_array_new(false, false, sizeof(Copy)),
        .grown = g_new(uint64_t, VALUES + counters->len),
    };
    g_array_set_clear_func(bank.copies, copy_clear);
    ARRAY_FOR_EACH(const Counter, counter, counters) {
        SeriesName name = { counter->name, pmu->name,       "perf events",          .has_cpu = cpu >= 0,
                            .cpu = cpu,    .group = number, .scale = counter->scale };
        Id series = writer_series(source->parts->writer, name);
        bank.first_series = bank.first_series ? bank.first_series : series;
    }
    g_array_append_val(source->banks, bank);
    return &g_array_index(source->banks, Bank, source->banks->len - 1);
}

// A thread that has ended, or a CPU that has gone offline, is no error.
static bool add_copy(Bank *bank, const GArray *counters, Watch watch, int cpu, GError **error)
{
    Copy copy = { group_open(counters, watch, cpu), .starts_itself = watch.from_exec };
    if (!copy.descriptors)
        return errno == ESRCH || errno == ENODEV || perf_fail_to_open(error, "the counters");
    copy.last = g_new0(uint64_t, VALUES + counters->len);
    g_array_append_val(bank->copies, copy);
    return true;
}

static bool open_part(CounterSource *source, const CounterGroup *group, const GArray *counters, guint number,
                      const GArray *tids, GError **error)
{
    const Plan *plan = source->parts->plan;
    if (group->is_uncore || !plan_follows_program(plan)) {
        Watch watch = group->is_uncore ? (Watch){ WATCH_CPU } : source->parts->scope->watch;
        ARRAY_FOR_EACH(const int, cpu, group->cpus)
            if (!add_copy(add_bank(source, group, counters, number, *cpu), counters, watch, *cpu, error))
                return false;
        return true;
    }
    Bank *bank = add_bank(source, group, counters, number, -1);
    ARRAY_FOR_EACH(const int, tid, tids) {
        Watch watch = { WATCH_TASK, *tid, plan->target == TARGET_COMMAND && !plan->delay_ns,
                        plan->no_inherit };
        if (!add_copy(bank, counters, watch, -1, error))
            return false;
    }
    return true;
}

// They are listed once: a thread that starts later inherits its counters, and must not get them twice.
static GArray *threads_of(const SourceParts *parts)
{
    if (parts->plan->tids)
        return g_array_ref(parts->plan->tids);
    GArray *tids = g_array_new(false, false, sizeof(int));
    ARRAY_FOR_EACH(const int, pid, parts->pids) {
        g_autoptr(GArray) own = proc_threads(*pid);
        g_array_append_vals(tids, own->data, own->len);
    }
    return tids;
}

// `parts` is of arrays of Counter.
static bool has_counter(const GPtrArray *parts, const char *name)
{
    POINTERS_FOR_EACH(const GArray, counters, parts)
        ARRAY_FOR_EACH(const Counter, counter, counters)
            if (g_str_equal(counter->name, name))
                return true;
    return false;
}

// A counter that failed here and works on another PMU gets series with no readings, so that no sum goes
// without it unawares.
static void mark_gaps(CounterSource *source, const CounterGroup *group, const GPtrArray *own,
                      const GPtrArray *all)
{
    bool is_by_cpu = group->is_uncore || !plan_follows_program(source->parts->plan);
    g_autoptr(GArray) failed = g_array_new(false, false, sizeof(Counter));
    ARRAY_FOR_EACH(const Counter, counter, group->counters) {
        bool works_elsewhere = false;
        for (guint i = 0; i < all->len && !works_elsewhere && !has_counter(own, counter->name); i++)
            works_elsewhere = has_counter(all->pdata[i], counter->name);
        if (works_elsewhere)
            g_array_append_val(failed, *counter);
    }
    for (guint i = 0; failed->len && i < (is_by_cpu ? group->cpus->len : 1); i++)
        add_bank(source, group, failed, 0, is_by_cpu ? g_array_index(group->cpus, int, i) : -1);
}

static bool open_groups(CounterSource *source, GError **error)
{
    const SourceParts *parts = source->parts;
    // All trials come first: those of uncore PMUs would have to compete with our own counters.
    g_autoptr(GPtrArray) tried = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    POINTERS_FOR_EACH(const CounterGroup, group, parts->plan->counter_groups)
        g_ptr_array_add(
            tried, trial_run(group, parts->machine, json_object_get(parts->session->details, "missing")));

    g_autoptr(GArray) tids = threads_of(parts);
    guint number = 0;
    for (guint i = 0; i < tried->len; i++) {
        const CounterGroup *group = parts->plan->counter_groups->pdata[i];
        if (group->multiplex_ns && (group->is_uncore || group->pmu->is_core))
            set_multiplex_interval(source, group);
        POINTERS_FOR_EACH(const GArray, counters, (GPtrArray *)tried->pdata[i])
            if (!open_part(source, group, counters, ++number, tids, error))
                return false;
        mark_gaps(source, group, tried->pdata[i], tried);
    }
    return true;
}

static void read_bank(Bank *bank)
{
    memset(bank->grown, 0, (VALUES + bank->count) * sizeof *bank->grown);
    bank->was_read = false;
    ARRAY_FOR_EACH(Copy, copy, bank->copies) {
        GroupTotals totals;
        if (!group_read(copy->descriptors, &totals))
            continue;
        bank->was_read = true;
        for (guint i = 0; i < VALUES + bank->count; i++) {
            uint64_t now = i == ENABLED   ? totals.enabled_ns
                           : i == RUNNING ? totals.running_ns
                                          : totals.values[i - VALUES];
            bank->grown[i] += now - MIN(now, copy->last[i]);
            copy->last[i] = MAX(now, copy->last[i]);
        }
    }
}

// The kernel calls an event enabled even while its task is on another type of core, which is not
// multiplexing.
static uint64_t time_on_own_cores(const GArray *banks, const Bank *own)
{
    double here_ns = 0, anywhere_ns = 0;
    ARRAY_FOR_EACH(const Bank, bank, banks) {
        anywhere_ns += bank->is_of_one_core_type ? (double)bank->grown[RUNNING] : 0;
        here_ns += bank->pmu == own->pmu ? (double)bank->grown[RUNNING] : 0;
    }
    bool has_company = anywhere_ns > here_ns;
    return (uint64_t)MAX((double)own->grown[RUNNING],
                         has_company ? (double)own->grown[ENABLED] * here_ns / anywhere_ns
                                     : MIN(here_ns, (double)own->grown[ENABLED]));
}

static void poll_banks(Source *base, const Tick *tick)
{
    CounterSource *source = (CounterSource *)base;
    if (tick->is_first) {
        ARRAY_FOR_EACH(const Bank, bank, source->banks)
            ARRAY_FOR_EACH(const Copy, copy, bank->copies)
                if (!copy->starts_itself)
                    group_enable(copy->descriptors);
        return;
    }
    ARRAY_FOR_EACH(Bank, bank, source->banks)
        read_bank(bank);
    ARRAY_FOR_EACH(const Bank, bank, source->banks) {
        uint64_t enabled_ns =
            bank->is_of_one_core_type ? time_on_own_cores(source->banks, bank) : bank->grown[ENABLED];
        for (guint i = 0; i < bank->count && bank->was_read; i++)
            writer_add(tick->writer, RECORD_READING,
                       &(ReadingRecord){ tick->time_ns, tick->span_ns, bank->first_series + i,
                                         (int64_t)bank->grown[VALUES + i], enabled_ns,
                                         bank->grown[RUNNING] });
    }
}

Source *counters_source_new(const SourceParts *parts, GError **error)
{
    CounterSource *source = g_new(CounterSource, 1);
    *source = (CounterSource){ { poll_banks, destroy },
                               parts,
                               g_array_new(false, false, sizeof(Bank)),
                               g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free) };
    g_array_set_clear_func(source->banks, bank_clear);
    if (open_groups(source, error))
        return &source->base;
    destroy(&source->base);
    return NULL;
}
