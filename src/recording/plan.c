#include "recording/plan.h"

#include "base/parse.h"
#include "base/text.h"

Plan *plan_new(void)
{
    Plan *plan = g_new0(Plan, 1);
    plan->events = g_ptr_array_new_with_free_func((GDestroyNotify)event_free);
    plan->notes = g_ptr_array_new_with_free_func(g_free);
    return plan;
}

void plan_free(Plan *plan)
{
    g_strfreev(plan->command);
    g_clear_pointer(&plan->pids, g_array_unref);
    g_clear_pointer(&plan->cpus, g_array_unref);
    g_ptr_array_unref(plan->events);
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

static char *describe_whom(const Plan *plan)
{
    if (plan->target == TARGET_COMMAND)
        return text_command_line((const char *const *)plan->command);
    if (plan->target == TARGET_CGROUP)
        return g_strconcat("cgroup ", plan->cgroup, NULL);
    if (plan->target == TARGET_SYSTEM)
        return g_strdup(TARGET_SYSTEM_NAME);
    g_autofree char *pids = number_list_to_text(plan->pids);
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
