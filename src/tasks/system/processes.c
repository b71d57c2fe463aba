// The target as a whole, its processes and its threads.
#include "tasks/system/survey.h"

#include "base/parse.h"

#define COUNTED METHOD_COUNTED

// Less than this may come of the coarse ticks in which the kernel counts the CPUs' time.
#define UNTRACED_SHARE_MIN 0.1
#define UNTRACED_CPUS_MIN 0.05
#define UNTRACED_S_MIN 0.1

const char *task_label(const Subject *task, Report *report)
{
    const char *name = task->name ? task->name : "";
    if (!task->is_remainder)
        return name;
    return report_printf(report, task->family == FAMILY_THREADS ? "[ended under %s]" : "[%s's children]",
                         name);
}

// The kernel's own peak is exact, but known only of a workload that ended.
double task_peak_resident(const Readings *readings, const Subject *process, G_GNUC_UNUSED int figure)
{
    return fmax(subject_most(readings, process, TASK_RESIDENT),
                subject_most(readings, process, TASK_PEAK_RESIDENT));
}

static double mode_time(const Readings *readings, const Subject *task, int figure)
{
    TaskTimes times = task_times(readings, task, 1, NULL);
    return figure == TASK_USER ? times.user_s : times.system_s;
}

// clang-format off
#define TIME_MEASURES                                                                                                 \
    { { "cpu_s", "CPU time", UNIT_SECONDS, COUNTED }, subject_value, TASK_CPU },                                      \
    { { "cpu_share", "Of a CPU", UNIT_RATIO, COUNTED, .if_room = true }, subject_rate, TASK_CPU },                    \
    { { "user_s", "User", UNIT_SECONDS, METHOD_SAMPLED, .detail = true }, mode_time, TASK_USER },                     \
    { { "system_s", "Kernel", UNIT_SECONDS, METHOD_SAMPLED, .detail = true }, mode_time, TASK_SYSTEM },               \
    { { "runnable_s", "Queued", UNIT_SECONDS, COUNTED, .if_room = true,                                               \
        .meaning = "The time spent waiting for a CPU." }, subject_value, TASK_RUNNABLE },                             \
    { { "io_delay_s", "I/O delay", UNIT_SECONDS, COUNTED, .detail = true,                                             \
        .meaning = "The time spent waiting for disks; it needs kernel.task_delayacct=1." }, subject_value, TASK_IO_DELAY }, \
    { { "faults", "Faults", UNIT_COUNT, COUNTED }, with_next, TASK_MINOR_FAULTS },                                    \
    { { "major_faults", "Major faults", UNIT_COUNT, COUNTED, .detail = true }, subject_value, TASK_MAJOR_FAULTS },    \
    { { "switches", "Switches", UNIT_COUNT, COUNTED, .if_room = true }, with_next, TASK_VOLUNTARY_SWITCHES },         \
    { { "forced_switches", "Forced switches", UNIT_COUNT, COUNTED, .detail = true }, subject_value, TASK_FORCED_SWITCHES }

static const Form processes_form = { "processes", "Processes",
    "A name in brackets has the children that ended: all of those never seen, and the last moments of the others.",
    VIEW_TABLE,
    (const Column[]){ { "pid", "PID", UNIT_ID, .key = true }, { "command", "Command", UNIT_TEXT, .key = true }, { 0 } },
    (const Measure[]){
        TIME_MEASURES,
        { { "peak_resident_bytes", "Resident", UNIT_BYTES, COUNTED, .meaning = "The most that was seen." }, task_peak_resident },
        { { "virtual_bytes", "Virtual", UNIT_BYTES, COUNTED, .detail = true }, subject_most, TASK_VIRTUAL },
        { { "threads", "Threads", UNIT_COUNT, COUNTED, .detail = true }, subject_most, TASK_THREADS },
        { { "read_bytes", "Read", UNIT_BYTES, COUNTED, .meaning = "From storage, and not from the cache." }, subject_value, TASK_READ_BYTES },
        { { "written_bytes", "Written", UNIT_BYTES, COUNTED, .meaning = "For storage, even if it is still in the cache." }, subject_value, TASK_WRITTEN_BYTES },
        { { 0 } } }, 10 };

static const Form threads_form = { "threads", "Threads",
    "Those that ran. A name in brackets has a process's threads and children that ended between two ticks.",
    VIEW_TABLE,
    (const Column[]){ { "pid", "PID", UNIT_ID, .key = true }, { "tid", "TID", UNIT_ID, .key = true },
                      { "name", "Thread", UNIT_TEXT, .key = true }, { 0 } },
    (const Measure[]){
        TIME_MEASURES,
        { { "read_bytes", "Read", UNIT_BYTES, COUNTED, .if_room = true }, subject_value, TASK_READ_BYTES },
        { { "written_bytes", "Written", UNIT_BYTES, COUNTED, .if_room = true }, subject_value, TASK_WRITTEN_BYTES },
        { { 0 } } }, 10 };
// clang-format on

// Ties, and threads that lack the figure, stay in the order of their CPU time.
static void sort_tasks(const Survey *survey, Subjects *subjects)
{
    static const Measure orders[] = {
        { { "memory" }, task_peak_resident },
        { { "io" }, with_next, TASK_READ_BYTES },
        { { "faults" }, with_next, TASK_MINOR_FAULTS },
        { { "switches" }, with_next, TASK_VOLUNTARY_SWITCHES },
    };
    subjects_sort(subjects, survey->readings, subject_value, TASK_CPU);
    for (const Measure *order = orders; order < orders + G_N_ELEMENTS(orders); order++)
        if (args_is(survey->query->args, "sort", order->column.id))
            subjects_sort(subjects, survey->readings, order->of, order->figure);
}

void survey_add_task_tables(const Survey *survey)
{
    Report *report = survey->report;
    sort_tasks(survey, survey->processes);
    Table *table = form_add(&processes_form, report);
    if (args_is(survey->query->args, "sort", "switches"))
        table->columns[table_find_column(table, "switches")].if_room = false;
    bool has_threads = false;
    ARRAY_FOR_EACH(const Subject, process, survey->processes) {
        Cell labels[] = { cell_count(process->pid), cell_text(task_label(process, report)) };
        form_add_row(&processes_form, table, labels, survey->readings, process);
        has_threads |= subject_most(survey->readings, process, TASK_THREADS) > 1;
    }
    if (survey->query->extent == EXTENT_BRIEF)
        return;

    sort_tasks(survey, survey->threads);
    table = form_add(&threads_form, report);
    table->text_rows *= has_threads;
    ARRAY_FOR_EACH(const Subject, thread, survey->threads) {
        Cell labels[] = { cell_count(thread->pid),
                          thread->is_remainder ? cell_missing() : cell_count(thread->tid),
                          cell_text(task_label(thread, report)) };
        form_add_row(&threads_form, table, labels, survey->readings, thread);
    }
}

static double remainders_s(const Survey *survey, const Subjects *subjects)
{
    double sum_s = 0;
    ARRAY_FOR_EACH(const Subject, task, subjects)
        sum_s += task->is_remainder ? subject_value(survey->readings, task, TASK_CPU) : 0;
    return subjects->len ? sum_s : NAN;
}

// The target's CPU time by a count that does not go through its processes; NaN if there is none.
static double witnessed_cpu_s(const Survey *survey)
{
    const Query *query = survey->query;
    const char *online = document_string(query->recording->session->machine, "cpus");
    g_autoptr(GArray) cpus = online ? parse_number_list(online) : NULL;
    if (query_is_narrowed_by(query, "pid"))
        return NAN;
    if (!survey->is_whole_system)
        return subject_value(survey->readings, &survey->cgroup, CGROUP_CPU);
    return cpus && cpus->len == survey->cpus->len ? survey_cpu_shares(survey, survey->readings).busy *
                                                        cpus->len * seconds_of(survey->readings->span_ns)
                                                  : NAN;
}

static void add_trust(const Survey *survey, double cpu_s)
{
    double witnessed_s = witnessed_cpu_s(survey),
           untraced_s = witnessed_s - fmin(witnessed_s, fmax(cpu_s, 0));
    bool is_much = untraced_s > fmax(UNTRACED_S_MIN, UNTRACED_SHARE_MIN * witnessed_s) &&
                   untraced_s > UNTRACED_CPUS_MIN * seconds_of(survey->readings->span_ns);
    double children_s = remainders_s(survey, survey->processes),
           ended_s = remainders_s(survey, survey->threads);
    // clang-format off
    const Fact facts[] = {
        { { "ended_children_cpu_s", "In children that ended between ticks", UNIT_SECONDS, COUNTED, .detail = true }, .value = cell_number(children_s) },
        { { "ended_cpu_s", "CPU time of what ended between ticks", UNIT_SECONDS, COUNTED, .detail = !(ended_s > 0.01 * cpu_s),
            .meaning = "It is in the rows with brackets. How long those threads were queued is not known." }, .value = cell_number(ended_s) },
        { { "untraced_cpu_s", "CPU time in no process's row", UNIT_SECONDS, survey->is_whole_system ? METHOD_SAMPLED : COUNTED, .detail = !is_much },
          .value = cell_number(untraced_s) },
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(survey->report, FACT_TRUST, facts[i].column, facts[i].value);
    if (is_much && survey->query->extent != EXTENT_BRIEF)
        report_add_note(
            survey->report,
            survey->is_whole_system
                ? "Some CPU time is in no row: that of interrupts, of processes hidden from this user or "
                  "container, or of short ones that no parent waited for."
                : "Some CPU time is in no row: that of processes that ended between ticks, and whose "
                  "parent is outside the cgroup.");
}

void survey_add_target_facts(const Survey *survey)
{
    const Readings *readings = survey->readings;
    const Subjects *processes = survey->processes;
    TaskTimes times = task_times(readings, (const Subject *)processes->data, processes->len, NULL);
    double peak_bytes = NAN;
    guint hidden = 0;
    ARRAY_FOR_EACH(const Subject, process, processes) {
        peak_bytes = fmax(peak_bytes, task_peak_resident(readings, process, 0));
        hidden += !process->is_remainder && !process->series[TASK_READ_BYTES];
    }
    double sums[TASK_FIGURES];
    for (int figure = 0; figure < TASK_FIGURES; figure++)
        sums[figure] = subjects_sum(readings, processes, figure);
    const Subject *stalls = &survey->cgroup_stalls;
    bool is_wide = survey->is_whole_system, is_cgroup = survey->cgroup.series[CGROUP_CPU];
    double cpu_s = is_cgroup ? fmax(times.cpu_s, witnessed_cpu_s(survey)) : times.cpu_s;

    // clang-format off
    const struct { Column column; double value; } facts[] = {
        { { "cpu_s", "CPU time", UNIT_SECONDS, COUNTED, .meaning = "That of the target's processes." }, cpu_s },
        { { "user_s", "User", UNIT_SECONDS, METHOD_SAMPLED, .detail = true }, times.user_s },
        { { "system_s", "In the kernel", UNIT_SECONDS, METHOD_SAMPLED }, times.system_s },
        { { "runnable_s", "Queued for a CPU", UNIT_SECONDS, COUNTED }, times.runnable_s },
        { { "faults", "Faults", UNIT_COUNT, COUNTED, .detail = is_wide }, sums[TASK_MINOR_FAULTS] + sums[TASK_MAJOR_FAULTS] },
        { { "major_faults", "Major faults", UNIT_COUNT, COUNTED, .detail = true }, sums[TASK_MAJOR_FAULTS] },
        { { "switches", "Switches", UNIT_COUNT, COUNTED, .detail = is_wide }, sums[TASK_VOLUNTARY_SWITCHES] + sums[TASK_FORCED_SWITCHES] },
        { { "peak_resident_bytes", "Largest process", UNIT_BYTES, COUNTED, .detail = is_wide }, peak_bytes },
        { { "read_bytes", "Read", UNIT_BYTES, COUNTED, .detail = is_wide || !(sums[TASK_READ_BYTES] > 0) }, hidden ? NAN : sums[TASK_READ_BYTES] },
        { { "written_bytes", "Written", UNIT_BYTES, COUNTED, .detail = is_wide || !(sums[TASK_WRITTEN_BYTES] > 0) }, hidden ? NAN : sums[TASK_WRITTEN_BYTES] },
        { { "cgroup_cpu_stalled_share", "Its cgroup stalled for a CPU", UNIT_RATIO, COUNTED, .detail = !is_cgroup }, subject_rate(readings, stalls, PRESSURE_CPU_SOME) },
        { { "cgroup_memory_stalled_share", "Its cgroup stalled for memory", UNIT_RATIO, COUNTED, .detail = !is_cgroup }, subject_rate(readings, stalls, PRESSURE_MEMORY_SOME) },
        { { "cgroup_io_stalled_share", "Its cgroup stalled for I/O", UNIT_RATIO, COUNTED, .detail = !is_cgroup }, subject_rate(readings, stalls, PRESSURE_IO_SOME) },
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(survey->report, FACT_HEADLINE, facts[i].column, cell_number(facts[i].value));
    add_trust(survey, times.cpu_s);
    if (hidden && survey->query->extent != EXTENT_BRIEF)
        report_add_note(
            survey->report,
            "What some processes read and wrote is missing: only their owner and root may see it.");
}
