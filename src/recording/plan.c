#include "recording/plan.h"

#include "base/parse.h"
#include "base/text.h"

static void counter_clear(void *counter)
{
    g_free(((Counter *)counter)->name);
}

static void counter_group_free(void *pointer)
{
    CounterGroup *group = pointer;
    g_array_unref(group->counters);
    g_array_unref(group->cpus);
    g_free(group);
}

static void bmc_login_free(BmcLogin *login)
{
    g_free(login->host);
    g_free(login->user);
    g_free(login->password);
    g_free(login->authority);
    g_free(login);
}

Plan *plan_new(void)
{
    Plan *plan = g_new0(Plan, 1);
    plan->events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    plan->counter_groups = g_ptr_array_new_with_free_func(counter_group_free);
    plan->accounts = g_ptr_array_new_with_free_func(g_free);
    plan->details = json_object();
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(Plan *plan)
{
    g_strfreev(plan->command);
    g_clear_pointer(&plan->pids, g_array_unref);
    g_clear_pointer(&plan->cpus, g_array_unref);
    g_ptr_array_unref(plan->events);
    g_clear_pointer(&plan->tids, g_array_unref);
    g_clear_pointer(&plan->affinity, g_array_unref);
    g_ptr_array_unref(plan->counter_groups);
    g_ptr_array_unref(plan->accounts);
    g_clear_pointer(&plan->sensors, g_array_unref);
    g_clear_pointer(&plan->bmc, bmc_login_free);
    json_decref(plan->details);
    g_ptr_array_unref(plan->notes);
    g_free(plan->cgroup);
    g_free(plan->source_folder);
    g_free(plan);
}

void plan_add_note(Plan *plan, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_ptr_array_add(plan->notes, g_strdup_vprintf(format, values));
    va_end(values);
}

void plan_poll(Plan *plan, PollKind kind)
{
    plan->polls[kind] = true;
    if (plan->poll_ns)
        return;
    plan->poll_ns = plan->interval_ns ? plan->interval_ns : NS_PER_S;
    uint64_t parts = (plan->poll_ns + NS_PER_S - 1) / NS_PER_S;
    for (uint64_t tried = parts; tried <= 10 * parts; tried++) {
        if (plan->poll_ns % tried == 0) {
            plan->poll_ns /= tried;
            return;
        }
    }
}

CounterGroup *plan_add_counter_group(Plan *plan, const Pmu *pmu, GArray *cpus)
{
    CounterGroup *group = g_new(CounterGroup, 1);
    *group = (CounterGroup){ pmu, g_array_new(false, false, sizeof(Counter)), cpus };
    g_array_set_clear_func(group->counters, counter_clear);
    g_ptr_array_add(plan->counter_groups, group);
    return group;
}

static char *describe_whom(const Plan *plan)
{
    if (plan->target == TARGET_COMMAND)
        return text_command_line((const char *const *)plan->command);
    if (plan->target == TARGET_CGROUP)
        return g_strconcat("cgroup ", plan->cgroup, NULL);
    if (plan->target == TARGET_SYSTEM)
        return g_strdup(TARGET_SYSTEM_NAME);
    g_autofree char *pids = number_list_to_text(plan->tids ? plan->tids : plan->pids);
    if (plan->tids)
        return g_strdup_printf("%s %s", plan->tids->len > 1 ? "threads" : "thread", pids);
    return g_strdup_printf("%s %s", plan->pids->len > 1 ? "processes" : "process", pids);
}

char *plan_describe_target(const Plan *plan, const Machine *machine)
{
    g_autofree char *whom = describe_whom(plan);
    if (plan->cpus->len == machine->cpus->len)
        return g_steal_pointer(&whom);
    g_autofree char *cpus = number_list_to_text(plan->cpus);
    return g_strdup_printf("%s on %s %s", whom, plan->cpus->len > 1 ? "CPUs" : "CPU", cpus);
}
