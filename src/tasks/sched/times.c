// Where threads' time went: in all, by thread and by name, with the same figures in each.
#include "tasks/sched/tables.h"

enum { TOP_THREADS = 12, TOP_NAMES = 6 };

enum {
    RUNNING,
    RUNNABLE,
    BLOCKED,
    UNKNOWN,
    SWITCHES,
    VOLUNTARY,
    FORCED,
    MEAN_DELAY,
    P99_DELAY,
    MAX_DELAY,
    CPU_MOVES,
    NODE_MOVES,
    FIGURE_COUNT,
};

// clang-format off
static const Column figure_columns[FIGURE_COUNT] = {
    [RUNNING] = { "running_s", "Running", UNIT_SECONDS, METHOD_COUNTED,
        .meaning = "Time on a CPU, with what interrupts and a hypervisor took of it." },
    [RUNNABLE] = { "runnable_s", "Runnable", UNIT_SECONDS, METHOD_COUNTED,
        .meaning = "Time spent ready to run, and waiting for a CPU." },
    [BLOCKED] = { "blocked_s", "Blocked", UNIT_SECONDS, METHOD_COUNTED,
        .meaning = "Time spent asleep: waiting for a timer, a lock, input or output." },
    [UNKNOWN] = { "unknown_s", "Unknown", UNIT_SECONDS, METHOD_COUNTED,
        .meaning = "Time in none of the three states: records were lost, or a thread's first state was not seen." },
    [SWITCHES] = { "switches", "Switches", UNIT_COUNT, METHOD_COUNTED,
        .meaning = "How often a thread left its CPU." },
    [VOLUNTARY] = { "voluntary_switches", "Voluntary", UNIT_COUNT, METHOD_COUNTED, .detail = true,
        .meaning = "The switches at which it blocked." },
    [FORCED] = { "forced_switches", "Forced", UNIT_COUNT, METHOD_COUNTED,
        .meaning = "The switches at which it could have run on: it was preempted or throttled, or it yielded." },
    [MEAN_DELAY] = { "mean_delay_s", "Mean delay", UNIT_SECONDS, METHOD_COUNTED, .if_room = true,
        .meaning = "The mean wait for a CPU, after a wakeup or a forced switch." },
    [P99_DELAY] = { "p99_delay_s", "p99 delay", UNIT_SECONDS, METHOD_COUNTED, .if_room = true,
        .meaning = "99 in 100 waits for a CPU were no longer than this." },
    [MAX_DELAY] = { "max_delay_s", "Max delay", UNIT_SECONDS, METHOD_COUNTED,
        .meaning = "The longest wait for a CPU." },
    [CPU_MOVES] = { "cpu_moves", "Moves", UNIT_COUNT, METHOD_COUNTED, .if_room = true,
        .meaning = "How often a thread ran on another CPU than the last time." },
    [NODE_MOVES] = { "node_moves", "Node moves", UNIT_COUNT, METHOD_COUNTED, .if_room = true,
        .meaning = "The moves to a CPU of another NUMA node." },
};
// clang-format on

static Column figure_column(const Schedule *schedule, int figure)
{
    Column column = figure_columns[figure];
    column.detail |= (figure == UNKNOWN && !has_much_unknown(schedule) && !lost_records(schedule)) ||
                     (figure == NODE_MOVES && !has_several_nodes(schedule));
    // With no tracepoint, the mean is all that is known of most threads.
    if (!json_is_string(schedule_option(schedule, "wakeups")) && figure >= MEAN_DELAY && figure <= MAX_DELAY)
        column.if_room = figure != MEAN_DELAY;
    return column;
}

static void fill_figures(const Schedule *schedule, const Times *times, Cell cells[FIGURE_COUNT])
{
    bool tells_forced = schedule->all.forced || json_is_true(schedule_option(schedule, "marks_preemption"));
    bool knows_nodes = topology_count(schedule->topology, offsetof(CpuPlace, node));
    cells[RUNNING] = cell_duration(times->ns[SPAN_RUNNING]);
    cells[RUNNABLE] = cell_duration(times->ns[SPAN_RUNNABLE]);
    cells[BLOCKED] = cell_duration(times->ns[SPAN_BLOCKED]);
    cells[UNKNOWN] = cell_duration(times->ns[SPAN_UNKNOWN]);
    cells[SWITCHES] = cell_count(times->voluntary + times->forced);
    cells[VOLUNTARY] = tells_forced ? cell_count(times->voluntary) : cell_missing();
    cells[FORCED] = tells_forced ? cell_count(times->forced) : cell_missing();
    // Of the delays after wakeups that were not seen, only the sum is known.
    const Delays *delays = &times->delays;
    bool has_delays = times->unseen_wakeups * 100 <= delays->count;
    double all_s = times->hidden_delay_ns ? seconds_of(times->ns[SPAN_RUNNABLE]) : NAN;
    cells[MEAN_DELAY] = cell_number(has_delays ? delays_mean_s(delays)
                                               : all_s / (double)(delays->count + times->unseen_wakeups));
    cells[P99_DELAY] = cell_number(has_delays ? delays_quantile_s(delays, 0.99) : NAN);
    cells[MAX_DELAY] = cell_number(has_delays ? delays_longest_s(delays) : NAN);
    cells[CPU_MOVES] = cell_count(times->cpu_moves);
    cells[NODE_MOVES] = knows_nodes ? cell_count(times->node_moves) : cell_missing();
}

void schedule_add_time_facts(const Schedule *schedule, Report *report)
{
    g_autoptr(GPtrArray) threads = schedule_busiest_threads(schedule);
    report_add_fact(report, FACT_HEADLINE, (Column){ "threads", "Threads", UNIT_COUNT, METHOD_COUNTED },
                    cell_count(threads->len));
    Cell cells[FIGURE_COUNT];
    fill_figures(schedule, &schedule->all, cells);
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        Column column = figure_column(schedule, figure);
        column.detail |= cell_is_missing(cells[figure]) ||
                         (figure > SWITCHES && figure != P99_DELAY && figure != NODE_MOVES);
        report_add_fact(report, figure == UNKNOWN ? FACT_TRUST : FACT_HEADLINE, column, cells[figure]);
    }

    uint64_t lost = lost_records(schedule);
    report_add_fact(report, FACT_TRUST,
                    (Column){ "lost_records", "Records lost", UNIT_COUNT, METHOD_COUNTED, .detail = !lost,
                              .meaning = "Records that the kernel had no room for." },
                    cell_count(lost));
    report_add_fact(report, FACT_TRUST,
                    (Column){ "unseen_wakeups", "Wakeups not seen", UNIT_COUNT, METHOD_COUNTED,
                              .detail = true,
                              .meaning = "The waits for a CPU after these are in the runnable time, by the "
                                         "kernel's own sums, but their lengths are not known one by one." },
                    cell_count(schedule->all.unseen_wakeups));
}

// `before` and `after` end with a column that has no id.
static Table *add_figures_table(const Schedule *schedule, const char *id, const char *title,
                                const Column *before, const Column *after, Report *report)
{
    g_autoptr(GArray) columns = g_array_new(true, false, sizeof(Column));
    for (; before->id; before++)
        g_array_append_vals(columns, before, 1);
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        g_array_append_vals(columns, (Column[]){ figure_column(schedule, figure) }, 1);
    for (; after->id; after++)
        g_array_append_vals(columns, after, 1);
    return report_add_table(report, id, title, VIEW_TABLE, (const Column *)(void *)columns->data);
}

static const char *draw_activity(const Schedule *schedule, const Thread *thread, Report *report)
{
    static const char *const bars[] = { "·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    double bin_ns = (double)(schedule->to_ns - schedule->from_ns) / ACTIVITY_BINS + 1;
    size_t top = G_N_ELEMENTS(bars) - 1;
    g_autoptr(GString) strip = g_string_new(NULL);
    for (size_t bin = 0; bin < ACTIVITY_BINS; bin++)
        g_string_append(strip, bars[MIN((size_t)ceil(thread->busy_ns[bin] / bin_ns * (double)top), top)]);
    return report_intern(report, strip->str);
}

static void add_threads_table(const Schedule *schedule, const GPtrArray *threads, Report *report)
{
    static const Column before[] = {
        { "name", "Thread", UNIT_TEXT, .key = true },
        { "tid", "TID", UNIT_ID, .key = true },
        { "pid", "PID", UNIT_ID, .detail = true },
        { 0 },
    };
    static const Column after[] = {
        { "away_share", "Away", UNIT_RATIO, METHOD_COUNTED, .detail = true,
          .meaning = "The share of its running time outside the NUMA node where it ran most." },
        { "lifetime_s", "Lifetime", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "From its birth, or the start of the report, to its end or the report's." },
        { "activity", "Over time", UNIT_TEXT, .if_room = true,
          .meaning = "How much it ran in each sixteenth of the time." },
        { 0 },
    };
    Table *table = add_figures_table(schedule, "threads", "Threads", before, after, report);
    table->meaning = "Each thread's life in three states, from the one that most wanted a CPU down.";
    table->text_rows = TOP_THREADS;
    POINTERS_FOR_EACH(const Thread, thread, threads) {
        enum { FIRST = G_N_ELEMENTS(before) - 1, REST = FIRST + FIGURE_COUNT };
        Cell cells[] = {
            cell_text(thread->name),
            cell_count(thread->tid),
            cell_count(thread->pid),
            [REST] = cell_number(1 - (double)thread->home_ns / (double)thread->times.ns[SPAN_RUNNING]),
            cell_duration(thread->last_ns - MIN(thread->last_ns, thread->first_ns)),
            cell_text(draw_activity(schedule, thread, report)),
        };
        fill_figures(schedule, &thread->times, cells + FIRST);
        table_add_row(table, cells, G_N_ELEMENTS(cells));
    }
}

typedef struct {
    const char *name;
    guint count;
    Times times;
} Namesakes;

static int busier_first(const void *a, const void *b)
{
    return COMPARE(times_wanted_ns(&((const Namesakes *)b)->times),
                   times_wanted_ns(&((const Namesakes *)a)->times));
}

static void add_names_table(const Schedule *schedule, const GPtrArray *threads, Report *report)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Namesakes));
    g_auto(IntMap) places = { 0 }; // equal texts of a recording have one address
    POINTERS_FOR_EACH(const Thread, thread, threads) {
        Namesakes *group =
            int_map_element(&places, (uintptr_t)thread->name, groups, &(Namesakes){ thread->name });
        group->count++;
        times_add(&group->times, &thread->times);
    }
    g_array_sort(groups, busier_first);

    static const Column before[] = { { "name", "Name", UNIT_TEXT, .key = true },
                                     { "threads", "Threads", UNIT_COUNT },
                                     { 0 } };
    Table *table = add_figures_table(schedule, "names", "Threads by name", before, &(Column){ 0 }, report);
    table->meaning = "The sums over the threads of one name, such as those of a pool.";
    table->text_rows = threads->len > TOP_THREADS && groups->len < threads->len ? TOP_NAMES : 0;
    ARRAY_FOR_EACH(Namesakes, group, groups) {
        enum { FIRST = G_N_ELEMENTS(before) - 1 };
        Cell cells[FIRST + FIGURE_COUNT] = { cell_text(group->name), cell_count(group->count) };
        fill_figures(schedule, &group->times, cells + FIRST);
        table_add_row(table, cells, G_N_ELEMENTS(cells));
        delays_clear(&group->times.delays);
    }
}

void schedule_add_thread_tables(const Schedule *schedule, Report *report)
{
    g_autoptr(GPtrArray) threads = schedule_busiest_threads(schedule);
    add_names_table(schedule, threads, report);
    add_threads_table(schedule, threads, report);
}
