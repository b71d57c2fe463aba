#include "tasks/top_down/thread_time.h"

#include "machine/topology.h"
#include "recording/statistics.h"

#define UNSEEN_SHARE_NOTED 0.2
#define UNSEEN_S_NOTED 0.2
#define BUSY_CPUS_MIN 0.25
#define IDLE_SHARE_WITH_SHARED_CYCLES_MAX 0.1

// In a plan's details: idle threads count their siblings' cycles.
static const char shared_cycles_key[] = "top-down.shared_cycles";

typedef struct {
    const char *fact;
    const char *state;
    double time_s;
    Method method;
} State;

// Most of a whole machine's threads sleep for ever, so it is its CPUs' time that is divided.
void thread_time_plan(const Machine *machine, Plan *plan)
{
    plan_poll(plan, POLL_CPU_TIMES);
    if (plan->target != TARGET_SYSTEM)
        plan_poll_processes(plan, DETAIL_THREADS | DETAIL_LIFETIMES);
    if (plan->target != TARGET_SYSTEM || !plan->counter_groups->len || !idle_threads_count_cycles(machine))
        return;
    json_object_set_new(plan->details, shared_cycles_key, json_true());
    plan_add_note(plan,
                  "Before Linux 6.18, an idle Arm thread counts its sibling's cycles, which raises Backend "
                  "Bound and lowers IPC. A command, --pid or --cgroup is not affected.");
}

static bool is_of_cpus(const Readings *readings)
{
    return g_str_has_prefix(readings->recording->session->target, TARGET_SYSTEM_NAME);
}

const char *thread_time_doubt(const Readings *readings)
{
    g_autoptr(Subjects) cpus = subjects_find(readings->recording, FAMILY_CPUS);
    if (!cpus->len || !is_of_cpus(readings))
        return NULL;
    CpuShares shares = cpu_shares(readings, (const Subject *)cpus->data, cpus->len);
    if (shares.busy * cpus->len < BUSY_CPUS_MIN)
        return "the CPUs were all but idle, so these slots are mostly those of interrupts and waking up";
    bool is_shared = json_is_true(json_object_get(readings->recording->session->details, shared_cycles_key));
    return is_shared && shares.idle > IDLE_SHARE_WITH_SHARED_CYCLES_MAX
               ? "idle threads may have counted their siblings' cycles. Give a command, --pid or --cgroup"
               : NULL;
}

static Table *add_states(const char *title, const State *states, size_t count, Report *report)
{
    static const Column columns[] = {
        { "state", "State", UNIT_TEXT, .key = true },
        { "share", "Share", UNIT_RATIO, METHOD_SAMPLED },
        { "time_s", "Time", UNIT_SECONDS, METHOD_SAMPLED, .meaning = "Summed over threads or CPUs." },
        { "how", "How", UNIT_TEXT, .meaning = "How the kernel's accounts give it." },
        { 0 },
    };
    Table *table = report_add_table(report, "time", title, VIEW_TABLE, columns);
    table->meaning = "From the kernel's accounts. These are no figures of the pipeline.";
    table->text_rows = G_MAXUINT;
    double total_s = 0;
    for (const State *state = states; state < states + count; state++)
        total_s += isnan(state->time_s) ? 0 : state->time_s;
    for (const State *state = states; state < states + count; state++) {
        Cell share = cell_number(state->time_s / total_s);
        TABLE_ADD_ROW(table, cell_text(state->state), share, cell_number(state->time_s),
                      cell_text(method_name(state->method)));
        report_add_fact(report, FACT_HEADLINE,
                        (Column){ state->fact, state->state, UNIT_RATIO, state->method, .detail = true },
                        share);
    }
    return table;
}

static Table *add_threads(const Readings *readings, const Subjects *threads, const CpuShares *cpus,
                          Report *report)
{
    TaskTimes times = task_times(readings, (const Subject *)threads->data, threads->len, cpus);
    report_add_fact(report, FACT_HEADLINE,
                    (Column){ "cpu_s", "CPU time", UNIT_SECONDS, METHOD_COUNTED,
                              .meaning = "The time that the target ran on all CPUs together." },
                    cell_number(times.cpu_s));
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "runnable_s", "Waited for a CPU", UNIT_SECONDS, METHOD_COUNTED, .detail = true },
        cell_number(times.runnable_s));
    double unseen_s = 0;
    ARRAY_FOR_EACH(const Subject, thread, threads)
        unseen_s += thread->is_remainder ? fmax(subject_value(readings, thread, TASK_CPU), 0) : 0;
    if (unseen_s > UNSEEN_SHARE_NOTED * times.cpu_s && unseen_s > UNSEEN_S_NOTED)
        report_add_note(
            report,
            "%.0f%% of the CPU time is that of threads which ended between two readings. Their waits "
            "are not known, so those shown are too low.",
            100 * unseen_s / times.cpu_s);
    const State states[] = {
        { "user_share", "User", times.user_s, METHOD_SAMPLED },
        { "kernel_share", "Kernel", times.system_s, METHOD_SAMPLED },
        { "runnable_share", "Waiting for a CPU", times.runnable_s, METHOD_COUNTED },
        { "blocked_share", "Blocked", times.blocked_s, METHOD_MODELLED },
        { "stolen_share", "Stolen", times.stolen_s, METHOD_MODELLED },
        { "running_share", "User or kernel", times.cpu_s, METHOD_COUNTED },
    };
    // The last stands in where the time was too short for the kernel to divide.
    return add_states("The threads' time", states, G_N_ELEMENTS(states) - !isnan(times.user_s), report);
}

static Table *add_cpus(const Readings *readings, guint count, const CpuShares *cpus, Report *report)
{
    double total_s = count * seconds_of(readings->span_ns);
    const State states[] = {
        { "user_share", "User", cpus->user * total_s, METHOD_SAMPLED },
        { "kernel_share", "Kernel", (cpus->system + cpus->interrupts) * total_s, METHOD_SAMPLED },
        { "idle_share", "Idle", cpus->idle * total_s, METHOD_COUNTED },
        { "stolen_share", "Stolen", cpus->stolen * total_s, METHOD_COUNTED },
    };
    return add_states("The CPUs' time", states, G_N_ELEMENTS(states), report);
}

Table *thread_time_add(const Readings *readings, Report *report)
{
    g_autoptr(Subjects) cpus = subjects_find(readings->recording, FAMILY_CPUS);
    g_autoptr(Subjects) threads = subjects_find(readings->recording, FAMILY_THREADS);
    CpuShares shares = cpu_shares(readings, (const Subject *)cpus->data, cpus->len);
    if (threads->len)
        return add_threads(readings, threads, cpus->len ? &shares : NULL, report);
    return is_of_cpus(readings) && cpus->len ? add_cpus(readings, cpus->len, &shares, report) : NULL;
}
