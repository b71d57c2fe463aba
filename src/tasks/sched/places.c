// The CPUs and nodes that threads ran on, and what kept CPUs from them.
#include "recording/statistics.h"
#include "tasks/sched/tables.h"

enum { TOP_CPUS = 8, TOP_MOVES = 6 };

// Less of any of these is not worth a place in the text report.
#define NOTABLE_SHARE 0.01
#define OFTEN_THROTTLED_SHARE 0.1

static double elapsed_ns(const Schedule *schedule)
{
    return (double)(schedule->to_ns - schedule->from_ns);
}

static double stolen_share_of(const Readings *readings, const Subjects *subjects, int cpu)
{
    ARRAY_FOR_EACH(const Subject, subject, subjects) {
        if (subject->cpu != cpu)
            continue;
        CpuShares shares = cpu_shares(readings, subject, 1);
        return shares.stolen / (shares.stolen + shares.busy);
    }
    return NAN;
}

// Each CPU weighs as much as the threads ran on it.
static double stolen_share(const Schedule *schedule, const Readings *readings)
{
    g_autoptr(Subjects) subjects = subjects_find(readings->recording, FAMILY_CPUS);
    double stolen = 0, all = 0;
    POINTERS_FOR_EACH(const Cpu, cpu, schedule->cpus) {
        double share = stolen_share_of(readings, subjects, cpu->cpu);
        stolen += isnan(share) ? 0 : share * (double)cpu->running_ns;
        all += isnan(share) ? 0 : (double)cpu->running_ns;
    }
    return stolen / all;
}

// One that had only a moment of them, as before a program binds itself, is not among their CPUs.
static guint used_cpus(const Schedule *schedule)
{
    double least_ns = NOTABLE_SHARE * (double)schedule->all.ns[SPAN_RUNNING] / MAX(schedule->cpus->len, 1);
    guint count = 0;
    POINTERS_FOR_EACH(const Cpu, cpu, schedule->cpus)
        count += (double)cpu->running_ns > least_ns;
    return count;
}

void schedule_add_place_facts(const Schedule *schedule, const Readings *readings, Report *report)
{
    Subject cgroup = subject_find(readings->recording, FAMILY_CGROUP);
    Subject pressure = subject_find(readings->recording, FAMILY_PRESSURE);
    double quota = subject_value(readings, &cgroup, CGROUP_QUOTA), stolen = stolen_share(schedule, readings);
    double throttled = subject_value(readings, &cgroup, CGROUP_THROTTLED_PERIODS) /
                       subject_value(readings, &cgroup, CGROUP_PERIODS);
    // clang-format off
    const Fact facts[] = {
        { { "wanted_cpus", "CPUs wanted", UNIT_FACTOR, METHOD_COUNTED,
            .meaning = "How many threads were running or runnable, on average." },
          FACT_HEADLINE, cell_number((double)times_wanted_ns(&schedule->all) / elapsed_ns(schedule)) },
        { { "used_cpus", "CPUs used", UNIT_COUNT, METHOD_COUNTED, .detail = true,
            .meaning = "How many CPUs the threads ran on for more than a moment." },
          FACT_HEADLINE, cell_count(used_cpus(schedule)) },
        { { "quota_cpus", "CPU quota", UNIT_FACTOR, .detail = isnan(quota),
            .meaning = "The CPUs' worth of time that the target's cgroup may use." },
          FACT_HEADLINE, cell_number(quota) },
        { { "throttled_share", "Throttled", UNIT_RATIO, METHOD_COUNTED, .detail = isnan(throttled),
            .meaning = "The share of the cgroup's periods in which it used up its quota." },
          FACT_HEADLINE, cell_number(throttled) },
        { { "stolen_share", "Stolen", UNIT_RATIO, METHOD_COUNTED, .detail = !(stolen >= NOTABLE_SHARE),
            .meaning = "The share of these CPUs' working time that a hypervisor gave to others." },
          FACT_HEADLINE, cell_number(stolen) },
        { { "cpu_pressure_share", "CPU pressure", UNIT_RATIO, METHOD_COUNTED, .detail = true,
            .meaning = "The share of the time in which some thread of the machine waited for a CPU." },
          FACT_HEADLINE, cell_number(subject_rate(readings, &pressure, PRESSURE_CPU_SOME)) },
        { { "is_throttled", "Often throttled", UNIT_FLAG, .detail = true },
          FACT_CONTEXT, cell_number(throttled >= OFTEN_THROTTLED_SHARE) },
    };
    // clang-format on
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        report_add_fact(report, facts[i].group, facts[i].column, facts[i].value);
}

void schedule_add_cpus_table(const Schedule *schedule, const Readings *readings, Report *report)
{
    const Column columns[] = {
        { "cpu", "CPU", UNIT_ID, .key = true },
        { "node", "Node", UNIT_ID, .detail = !has_several_nodes(schedule) },
        { "busy_share", "Busy", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of the time in which the target's threads ran on it." },
        { "queued_threads", "Queue", UNIT_FACTOR, METHOD_COUNTED,
          .meaning = "How many of the target's threads were seen to wait for it, on average." },
        { "switches", "Switches", UNIT_COUNT, METHOD_COUNTED, .meaning = "How often one of them left it." },
        { "stolen_share", "Stolen", UNIT_RATIO, METHOD_COUNTED,
          .meaning = "The share of its working time that a hypervisor gave to others." },
        { 0 },
    };
    Table *table = report_add_table(report, "cpus", "CPUs", VIEW_TABLE, columns);
    table->text_rows = schedule->cpus->len > 1 ? TOP_CPUS : 0;
    g_autoptr(Subjects) subjects = subjects_find(readings->recording, FAMILY_CPUS);
    POINTERS_FOR_EACH(const Cpu, cpu, schedule->cpus)
        TABLE_ADD_ROW(table, cell_number(cpu->cpu), cell_id(cpu->node),
                      cell_number((double)cpu->running_ns / elapsed_ns(schedule)),
                      cell_number((double)cpu->runnable_ns / elapsed_ns(schedule)), cell_count(cpu->switches),
                      cell_number(stolen_share_of(readings, subjects, cpu->cpu)));
}

void schedule_add_node_moves_table(const Schedule *schedule, Report *report)
{
    if (!schedule->node_moves.all->len)
        return;
    static const Column columns[] = {
        { "name", "Thread", UNIT_TEXT, .key = true },     { "tid", "TID", UNIT_ID, .key = true },
        { "source", "From node", UNIT_ID, .key = true },  { "target", "To node", UNIT_ID, .key = true },
        { "moves", "Moves", UNIT_COUNT, METHOD_COUNTED }, { 0 },
    };
    Table *table = report_add_table(report, "node_moves", "Moves between NUMA nodes", VIEW_TABLE, columns);
    table->text_rows = TOP_MOVES;
    g_auto(Tallies) moves = { g_array_copy(schedule->node_moves.all) };
    tallies_sort(&moves);
    ARRAY_FOR_EACH(const Tally, move, moves.all) {
        const Thread *thread = schedule->threads->pdata[move->id >> 32];
        TABLE_ADD_ROW(table, cell_text(thread->name), cell_count(thread->tid),
                      cell_count((uint16_t)(move->id >> 16)), cell_count((uint16_t)move->id),
                      cell_count(move->samples));
    }
}
