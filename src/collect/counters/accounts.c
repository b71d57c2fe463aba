// Events from the kernel's accounts in /proc, where perf events would be refused or would mislead.
#include "collect/source.h"

#include "base/parse.h"
#include "collect/system/census.h"
#include "collect/system/cpu_times.h"
#include "collect/system/kernel_file.h"

static const char origin[] = "/proc";

// An event is the sum of two of a process's figures, which may be the same one.
static const struct {
    const char *name;
    TaskFigure first, second;
} events[] = {
    { CPU_TIME_CODE, TASK_CPU, TASK_CPU },
    { "task-clock", TASK_CPU, TASK_CPU },
    { "page-faults", TASK_MINOR_FAULTS, TASK_MAJOR_FAULTS },
    { "minor-faults", TASK_MINOR_FAULTS, TASK_MINOR_FAULTS },
    { "major-faults", TASK_MAJOR_FAULTS, TASK_MAJOR_FAULTS },
    { "context-switches", TASK_VOLUNTARY_SWITCHES, TASK_FORCED_SWITCHES },
};

typedef struct {
    Source base;
    const Plan *plan;

    Census *census; // for a program
    Id series[G_N_ELEMENTS(events)];
    uint64_t grown[TASK_FIGURES];

    RunningTotal *busy; // for whole CPUs, in the plan's order
    KernelFile file;
    GString *buffer;
} Accounts;

static void add_account(Account *account, void *context)
{
    Accounts *accounts = context;
    for (int figure = 0; figure < TASK_FIGURES && account->family == FAMILY_PROCESSES; figure++)
        if (account->figures[figure] != ABSENT)
            accounts->grown[figure] += account->figures[figure];
}

static void poll_program(Source *base, const Tick *tick)
{
    Accounts *accounts = (Accounts *)base;
    memset(accounts->grown, 0, sizeof accounts->grown);
    census_take(accounts->census, tick, add_account, accounts);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        uint64_t second = events[i].second == events[i].first ? 0 : accounts->grown[events[i].second];
        if (accounts->series[i])
            tick_add(tick, accounts->series[i], (int64_t)(accounts->grown[events[i].first] + second));
    }
}

static void poll_cpus(Source *base, const Tick *tick)
{
    Accounts *accounts = (Accounts *)base;
    const GArray *cpus = accounts->plan->cpus;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(CpuTimes));
    cpu_times_parse(kernel_file_read(&accounts->file, true, accounts->buffer, "/proc/stat"), all);
    ARRAY_FOR_EACH(const CpuTimes, times, all) {
        guint index;
        if (g_array_binary_search((GArray *)cpus, &times->cpu, compare_ints, &index))
            tick_add_total(tick, &accounts->busy[index],
                           times->ns[CPU_USER] + times->ns[CPU_SYSTEM] + times->ns[CPU_INTERRUPTS]);
    }
}

static void destroy(Source *base)
{
    Accounts *accounts = (Accounts *)base;
    g_clear_pointer(&accounts->census, census_free);
    kernel_file_close(&accounts->file);
    g_string_free(accounts->buffer, true);
    g_free(accounts->busy);
    g_free(accounts);
}

Source *accounts_source_new(const SourceParts *parts, G_GNUC_UNUSED GError **error)
{
    const Plan *plan = parts->plan;
    Accounts *accounts = g_new(Accounts, 1);
    *accounts = (Accounts){ { poll_program, destroy }, plan, .buffer = g_string_new(NULL) };
    if (plan->target == TARGET_SYSTEM) {
        accounts->base.poll = poll_cpus;
        accounts->busy = g_new0(RunningTotal, plan->cpus->len);
        for (guint i = 0; i < plan->cpus->len; i++)
            accounts->busy[i].series =
                writer_series(parts->writer, (SeriesName){ CPU_TIME_CODE, .source = origin, .has_cpu = true,
                                                           .cpu = g_array_index(plan->cpus, int, i) });
        return &accounts->base;
    }
    accounts->census = census_new(parts, DETAIL_THREADS);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        if (g_ptr_array_find_with_equal_func(plan->accounts, events[i].name, g_str_equal, NULL))
            accounts->series[i] =
                writer_series(parts->writer, (SeriesName){ events[i].name, .source = origin });
    return &accounts->base;
}
