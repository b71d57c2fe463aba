#include "tasks/run/wall_time.h"

#include "tasks/hotspot.h"
#include "tasks/hpc_perf/hpc_perf.h"
#include "tasks/locks/locks.h"
#include "tasks/run/loops.h"
#include "tasks/system/system.h"
#include "tasks/top_down/top_down.h"

#define SHARE_SHOWN 0.005

static const char crowded[] = "Waiting for a CPU";

typedef struct {
    const char *name;
    double time_s; // summed over threads; NaN if it was not measured
} State;

static Table *add_table(const State *states, size_t count, double total_s, const char *meaning,
                        Report *report)
{
    static const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, METHOD_MODELLED, .meaning = "That share of the elapsed time." },
        { "share", "Share", UNIT_RATIO, METHOD_MODELLED },
        { "state", "Spent", UNIT_TEXT, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "time", "Where the time went", VIEW_TABLE, columns);
    table->meaning = meaning;
    table->least_text_share = SHARE_SHOWN;
    for (const State *state = states; state < states + count; state++) {
        double share = state->time_s / total_s;
        if (isfinite(share))
            TABLE_ADD_ROW(table, cell_number(share * report_fact(report, "elapsed_s").number),
                          cell_number(share), cell_text(state->name));
    }
    return table;
}

static double cell_of(const Report *member, const char *table_id, const char *key, const char *name,
                      const char *column)
{
    const Table *table = report_find_table(member, table_id);
    for (guint row = 0; table && row < table_row_count(table); row++)
        if (g_strcmp0(table_cell(table, row, key).text, name) == 0)
            return table_cell(table, row, column).number;
    return NAN;
}

static double state_s(const Members *members, const char *state)
{
    return cell_of(members_find(members, &top_down_task), "time", "state", state, "time_s");
}

// The samples lack an ordinary user's time in the kernel, and a short interval may have no count.
static double cpu_time_s(const Members *members)
{
    const Report *profile = members_find(members, &hotspot_task);
    double counted_s = report_fact(profile, "cpu_s").number;
    return isnan(counted_s) ? report_fact(profile, "sampled_cpu_s").number : counted_s;
}

// MPI and OpenMP wait by spinning, which the kernel takes for work.
static bool add_job(const Members *members, Report *report)
{
    const Report *job = members_find(members, &hpc_perf_task);
    double run_s = report_fact(job, "run_s").number, elapsed_s = report_fact(report, "elapsed_s").number;
    double mpi_s = run_s * cell_of(job, "time", "part", "MPI", "share");
    double openmp_s = run_s * cell_of(job, "time", "part", "OpenMP waiting", "share");
    if (!(fmax(mpi_s, openmp_s) >= SHARE_SHOWN * elapsed_s))
        return false;
    const State states[] = {
        { "In the program's own code", run_s * cell_of(job, "time", "part", "Compute", "share") },
        { "In MPI", mpi_s },
        { "Waiting in OpenMP", openmp_s },
        { "Starting and ending", fdim(elapsed_s, run_s) },
    };
    add_table(states, G_N_ELEMENTS(states), fmax(elapsed_s, run_s), "The mean of the ranks.", report);
    return true;
}

// A pool's idle threads hold nothing up, so blocking counts only for the time that no thread had work.
static void add_program(const Members *members, Report *report)
{
    double cpu_s = cpu_time_s(members);
    double kernel_s = cpu_s / (1 + state_s(members, "User") / state_s(members, "Kernel"));
    double lock_s = report_fact(members_find(members, &locks_task), "lock_wait_s").number;
    double runnable_s = state_s(members, "Waiting for a CPU"), blocked_s = state_s(members, "Blocked");
    // A spin lock's waits are CPU time.
    lock_s = lock_s > blocked_s ? blocked_s : lock_s;
    double active_s = cpu_s + fmax(runnable_s, 0) + fmax(lock_s, 0);
    double elapsed_s = report_fact(report, "elapsed_s").number;
    const State states[] = {
        { isnan(kernel_s) ? "Running" : "Running in user mode", cpu_s - fmax(kernel_s, 0) },
        { "Running in the kernel", kernel_s },
        { crowded, runnable_s },
        { "Waiting for locks", lock_s },
        { "Blocked: input, output, sleeps, other programs", fdim(elapsed_s, active_s) },
    };
    add_table(states, G_N_ELEMENTS(states), fmax(elapsed_s, active_s),
              "The mean of the threads that had work, from the kernel's accounts.", report);
}

static void add_system(const Members *members, Report *report)
{
    const State states[] = {
        { "Running in user mode", state_s(members, "User") },
        { "Running in the kernel", state_s(members, "Kernel") },
        { "Taken by the hypervisor", state_s(members, "Stolen") },
        { "Idle", state_s(members, "Idle") },
    };
    double total_s = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        total_s += fmax(states[i].time_s, 0);
    add_table(states, G_N_ELEMENTS(states), total_s, "The mean of the CPUs, from the kernel's accounts.",
              report);
}

static void add_shared_facts(const Members *members, Report *report)
{
    double elapsed_s = report_fact(report, "elapsed_s").number;
    double busy_s = fmin(elapsed_s, cpu_time_s(members));
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "busy_s", "Busy", UNIT_SECONDS, METHOD_MODELLED, .detail = true,
                              .meaning = "The part of the elapsed time that faster code could shorten." },
                    cell_number(busy_s));
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "kernel_place", "Enters the kernel", UNIT_TEXT, .detail = true,
                              .meaning = "The line that most of the time in the kernel comes from." },
                    report_fact(members_find(members, &loops_task), "kernel_place"));
    report_add_fact(report, FACT_CONTEXT, (Column){ "cpu_count", "CPUs", UNIT_COUNT, .detail = true },
                    report_fact(members_find(members, &system_task), "cpu_count"));
    const Table *idle = report_find_table(members_find(members, &locks_task), "idle");
    bool explains =
        idle && table_row_count(idle) && table_cell(idle, 0, "wait_s").number > (elapsed_s - busy_s) / 2;
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "idle_place", "Idles", UNIT_TEXT, .detail = true,
                              .meaning = "The line where threads sleep or wait for work the longest." },
                    explains ? table_cell(idle, 0, "place") : cell_missing());
}

double wall_time_crowded_share(const Report *report)
{
    return cell_of(report, "time", "state", crowded, "share");
}

void wall_time_add(const Members *members, Report *report)
{
    add_shared_facts(members, report);
    if (!isnan(state_s(members, "Idle")))
        add_system(members, report);
    else if (!add_job(members, report))
        add_program(members, report);
}
