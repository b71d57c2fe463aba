#include "recording/statistics.h"

#include <math.h>

// clang-format off
#define COUNT(name) { name, SERIES_TOTAL, 1 }
#define TIME(name) { name, SERIES_TOTAL, 1e-9 }
#define STATE(name) { name, SERIES_AMOUNT, 1 }

// The names are on disk. Each list is in the order of its enumeration.
static const Statistic cpu_figures[CPU_FIGURES] = {
    TIME("user"), TIME("system"), TIME("interrupts"), TIME("stolen"), TIME("idle"), TIME("io_wait"),
};
static const Statistic scheduler_figures[SCHEDULER_FIGURES] = {
    COUNT("switches"), COUNT("interrupts"), COUNT("forks"), STATE("runnable"), STATE("blocked"),
};
static const Statistic pressure_figures[PRESSURE_FIGURES] = {
    TIME("cpu_some"), TIME("cpu_full"), TIME("memory_some"), TIME("memory_full"), TIME("io_some"), TIME("io_full"),
};
static const Statistic cgroup_figures[CGROUP_FIGURES] = {
    TIME("cpu"), { "quota", SERIES_AMOUNT, 1e-6 }, COUNT("periods"), COUNT("throttled_periods"), TIME("throttled"),
    STATE("memory"), STATE("memory_limit"), COUNT("oom_kills"),
};
static const Statistic memory_figures[MEMORY_FIGURES] = {
    STATE("total"), STATE("available"), STATE("cached"), STATE("dirty"), STATE("anonymous"), STATE("anonymous_huge"),
    STATE("hugetlb"), STATE("swap_total"), STATE("swap_free"),
    COUNT("faults"), COUNT("major_faults"), COUNT("swapped_in"), COUNT("swapped_out"), COUNT("reclaim_stalls"),
    COUNT("compaction_stalls"), COUNT("oom_kills"), COUNT("huge_faults"), COUNT("huge_fallbacks"),
    COUNT("numa_hint_faults"), COUNT("numa_local_hint_faults"), COUNT("numa_migrated"),
};
static const Statistic node_figures[NODE_FIGURES] = {
    STATE("total"), STATE("free"), STATE("file"), STATE("anonymous"), STATE("anonymous_huge"),
    COUNT("hits"), COUNT("misses"), COUNT("foreign"), COUNT("local"), COUNT("remote"),
};
static const Statistic disk_figures[DISK_FIGURES] = {
    COUNT("reads"), COUNT("read_bytes"), TIME("read_time"), COUNT("writes"), COUNT("written_bytes"),
    TIME("write_time"), TIME("busy"), TIME("queue_time"), COUNT("errors"),
};
static const Statistic link_figures[LINK_FIGURES] = {
    COUNT("received_bytes"), COUNT("received_packets"), COUNT("sent_bytes"), COUNT("sent_packets"),
    COUNT("errors"), COUNT("drops"), STATE("speed"),
};
static const Statistic protocol_figures[PROTOCOL_FIGURES] = {
    COUNT("tcp_sent"), COUNT("tcp_resent"), COUNT("tcp_connects"), COUNT("tcp_accepts"), COUNT("tcp_listen_drops"),
    COUNT("udp_drops"),
};
static const Statistic task_figures[TASK_FIGURES] = {
    TIME("cpu"), TIME("user"), TIME("system"), COUNT("minor_faults"), COUNT("major_faults"), COUNT("read_bytes"),
    COUNT("written_bytes"), TIME("runnable"), COUNT("voluntary_switches"), COUNT("forced_switches"),
    TIME("io_delay"), TIME("alive"),
    STATE("resident"), STATE("virtual"), STATE("threads"), STATE("peak_resident"), STATE("huge"), STATE("swapped"),
};
static const Statistic placement_figures[PLACEMENT_FIGURES] = { STATE("resident") };
// clang-format on

static const struct {
    const char *prefix;
    const Statistic *figures;
    int count;
} families[FAMILY_COUNT] = {
    [FAMILY_CPUS] = { "cpu.", cpu_figures, CPU_FIGURES },
    [FAMILY_SCHEDULER] = { "scheduler.", scheduler_figures, SCHEDULER_FIGURES },
    [FAMILY_PRESSURE] = { "pressure.", pressure_figures, PRESSURE_FIGURES },
    [FAMILY_CGROUP] = { "cgroup.", cgroup_figures, CGROUP_FIGURES },
    [FAMILY_CGROUP_STALLS] = { "cgroup_pressure.", pressure_figures, PRESSURE_FIGURES },
    [FAMILY_MEMORY] = { "memory.", memory_figures, MEMORY_FIGURES },
    [FAMILY_NODES] = { "node.", node_figures, NODE_FIGURES },
    [FAMILY_DISKS] = { "disk.", disk_figures, DISK_FIGURES },
    [FAMILY_LINKS] = { "link.", link_figures, LINK_FIGURES },
    [FAMILY_PROTOCOLS] = { "protocol.", protocol_figures, PROTOCOL_FIGURES },
    [FAMILY_RDMA] = { "rdma.", link_figures, LINK_FIGURES },
    [FAMILY_PROCESSES] = { "process.", task_figures, TASK_FIGURES },
    [FAMILY_THREADS] = { "thread.", task_figures, TASK_FIGURES },
    [FAMILY_PLACEMENT] = { "placement.", placement_figures, PLACEMENT_FIGURES },
};

void plan_poll_processes(Plan *plan, unsigned details)
{
    const uint64_t short_tick_ns = 100 * NS_PER_MS;
    plan_poll(plan, POLL_PROCESSES);
    plan->process_details |= details;
    if (plan->target == TARGET_COMMAND && plan->poll_ns % short_tick_ns == 0)
        plan->poll_ns = short_tick_ns;
}

const Statistic *family_figure(Family family, int figure)
{
    return &families[family].figures[figure];
}

char *family_series_name(Family family, int figure)
{
    return g_strconcat(families[family].prefix, family_figure(family, figure)->name, NULL);
}

// -1 if the series is not of the family.
static int figure_named(Family family, const char *name)
{
    if (!name || !g_str_has_prefix(name, families[family].prefix))
        return -1;
    name += strlen(families[family].prefix);
    for (int figure = 0; figure < families[family].count; figure++)
        if (g_str_equal(name, family_figure(family, figure)->name))
            return figure;
    return -1;
}

// The series of a process or thread share a group, as its number may be used again. When it is renamed, one
// of them is defined once more, only to bear the name.
Subjects *subjects_find(const Recording *recording, Family family)
{
    Subjects *subjects = g_array_new(false, false, sizeof(Subject));
    g_auto(IntMap) places = { 0 }, figures = { 0 }; // the second is from a name to its figure, plus 2
    for (Id id = 1; id < recording_id_limit(recording, RECORD_SERIES); id++) {
        const SeriesRecord *series = recording_series(recording, id);
        if (!int_map_get(&figures, series->name))
            int_map_set(&figures, series->name,
                        (uint64_t)figure_named(family, recording_text(recording, series->name)) + 2);
        int figure = (int)int_map_get(&figures, series->name) - 2;
        if (figure < 0)
            continue;
        const ThreadRecord *thread = recording_thread(recording, series->thread);
        uint64_t key = int_map_pair(series->thread ? series->group : series->cpu, series->instance);
        if (!int_map_get(&places, key)) {
            Subject fresh = { family,           recording_text(recording, series->instance),
                              (int)series->cpu, thread->pid,
                              thread->tid,      .is_remainder = series->thread && !thread->tid };
            g_array_append_val(subjects, fresh);
            int_map_set(&places, key, subjects->len);
        }
        Subject *subject = &g_array_index(subjects, Subject, int_map_get(&places, key) - 1);
        subject->name = recording_text(recording, thread->name);
        if (!subject->series[figure])
            subject->series[figure] = id;
    }
    return subjects;
}

Subject subject_find(const Recording *recording, Family family)
{
    g_autoptr(Subjects) subjects = subjects_find(recording, family);
    return subjects->len ? g_array_index(subjects, Subject, 0) : (Subject){ family, .cpu = -1 };
}

int subject_node(const Subject *subject)
{
    guint64 node;
    return subject->instance && g_ascii_string_to_unsigned(subject->instance, 10, 0, G_MAXINT, &node, NULL)
               ? (int)node
               : -1;
}

bool subject_is_present(const Readings *readings, const Subject *subject)
{
    for (int figure = 0; figure < families[subject->family].count; figure++)
        if (subject->series[figure] && readings->sums[subject->series[figure]].count)
            return true;
    return false;
}

// A task's totals have readings only when they grew.
double subject_value(const Readings *readings, const Subject *subject, int figure)
{
    Id series = subject->series[figure];
    bool is_sparse = subject->pid && family_figure(subject->family, figure)->kind == SERIES_TOTAL;
    return is_sparse && series && !readings->sums[series].count ? 0 : readings_value(readings, series);
}

double subject_rate(const Readings *readings, const Subject *subject, int figure)
{
    return readings->span_ns ? subject_value(readings, subject, figure) / seconds_of(readings->span_ns) : NAN;
}

static double scaled(const Readings *readings, Id series, int64_t value)
{
    bool is_read = series && readings->sums[series].count;
    return is_read ? (double)value * recording_series(readings->recording, series)->scale : NAN;
}

double subject_most(const Readings *readings, const Subject *subject, int figure)
{
    return scaled(readings, subject->series[figure], readings->sums[subject->series[figure]].most);
}

double subject_least(const Readings *readings, const Subject *subject, int figure)
{
    return scaled(readings, subject->series[figure], readings->sums[subject->series[figure]].least);
}

static double sum_of(const Readings *readings, const Subject *subjects, guint count, int figure)
{
    double sum = NAN;
    for (guint i = 0; i < count; i++) {
        const Subject *subject = &subjects[i];
        double value = subject_value(readings, subject, figure);
        // What was there for a part of the time counts for that part.
        if (family_figure(subject->family, figure)->kind != SERIES_TOTAL && readings->span_ns)
            value *= (double)readings->sums[subject->series[figure]].span_ns / (double)readings->span_ns;
        if (!isnan(value))
            sum = isnan(sum) ? value : sum + value;
    }
    return sum;
}

double subjects_sum(const Readings *readings, const Subjects *subjects, int figure)
{
    return sum_of(readings, (const Subject *)subjects->data, subjects->len, figure);
}

CpuShares cpu_shares(const Readings *readings, const Subject *cpus, guint count)
{
    double times[CPU_FIGURES], all = 0;
    for (int figure = 0; figure < CPU_FIGURES; figure++) {
        times[figure] = sum_of(readings, cpus, count, figure);
        all += figure < CPU_IO_WAIT ? times[figure] : 0;
    }
    return (CpuShares){
        .busy = (times[CPU_USER] + times[CPU_SYSTEM] + times[CPU_INTERRUPTS]) / all,
        .user = times[CPU_USER] / all,
        .system = times[CPU_SYSTEM] / all,
        .interrupts = times[CPU_INTERRUPTS] / all,
        .stolen = times[CPU_STOLEN] / all,
        .idle = times[CPU_IDLE] / all,
        .io_wait = MIN(times[CPU_IDLE], times[CPU_IO_WAIT]) / all,
    };
}

TaskTimes task_times(const Readings *readings, const Subject *tasks, guint count, const CpuShares *cpus)
{
    double cpu_s = sum_of(readings, tasks, count, TASK_CPU);
    double user = sum_of(readings, tasks, count, TASK_USER),
           system = sum_of(readings, tasks, count, TASK_SYSTEM);
    double stolen_per_cpu_s = cpus && cpus->busy > 0 ? cpus->stolen / cpus->busy : NAN;
    TaskTimes times = {
        .cpu_s = cpu_s,
        .user_s = cpu_s == 0 ? 0 : cpu_s * user / (user + system),
        .system_s = cpu_s == 0 ? 0 : cpu_s * system / (user + system),
        .runnable_s = sum_of(readings, tasks, count, TASK_RUNNABLE),
        .stolen_s = isnan(stolen_per_cpu_s) ? NAN : 0,
        .blocked_s = NAN,
    };
    for (guint i = 0; i < count; i++) {
        double ran_s = subject_value(readings, &tasks[i], TASK_CPU);
        double rest_s = subject_value(readings, &tasks[i], TASK_ALIVE) - ran_s -
                        subject_value(readings, &tasks[i], TASK_RUNNABLE);
        double stolen_s = isnan(stolen_per_cpu_s) || isnan(ran_s) ? 0 : ran_s * stolen_per_cpu_s;
        if (!isnan(rest_s)) {
            rest_s = fmax(rest_s, 0);
            stolen_s = fmin(stolen_s, rest_s);
            times.blocked_s = (isnan(times.blocked_s) ? 0 : times.blocked_s) + rest_s - stolen_s;
        }
        times.stolen_s += stolen_s;
    }
    return times;
}
