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

static void merge_events(Plan *plan, Plan *other)
{
    if (!plan->events->len) {
        plan->source = other->source;
        plan->frequency_hz = other->frequency_hz;
        plan->stacks = other->stacks;
        plan->user_only_by_choice = other->user_only_by_choice;
        plan->source_folder = g_steal_pointer(&other->source_folder);
    }
    plan->accesses.finds_nodes |= other->accesses.finds_nodes;
    plan->accesses.finds_objects |= other->accesses.finds_objects;
    for (guint theirs = 0; other->events->len; theirs++) {
        g_autoptr(Event) event = g_ptr_array_steal_index(other->events, 0);
        guint ours = 0;
        while (ours < plan->events->len &&
               !g_str_equal(((Event *)plan->events->pdata[ours])->name, event->name))
            ours++;
        if (ours == plan->events->len)
            g_ptr_array_add(plan->events, g_steal_pointer(&event));
        const AccessEvent *feeds = access_plan_event(&other->accesses, theirs);
        AccessEvent *added = feeds && !access_plan_event(&plan->accesses, ours)
                                 ? access_plan_add(&plan->accesses, *feeds)
                                 : NULL;
        if (added)
            added->event = ours;
    }
}

void plan_merge(Plan *plan, Plan *other)
{
    merge_events(plan, other);
    plan->translates |= other->translates;
    plan->follows_heap |= other->follows_heap;
    for (TraceKind kind = 0; kind < TRACE_KIND_COUNT; kind++)
        plan->traces[kind] |= other->traces[kind];
    if (other->polls[POLL_HPC] && !plan->polls[POLL_HPC])
        plan->hpc = other->hpc;
    for (PollKind kind = 0; kind < POLL_KIND_COUNT; kind++)
        plan->polls[kind] |= other->polls[kind];
    if (other->poll_ns && (!plan->poll_ns || other->poll_ns < plan->poll_ns))
        plan->poll_ns = other->poll_ns;
    plan->process_details |= other->process_details;
    bool counts = plan->counter_groups->len || plan->accounts->len;
    while (!counts && other->counter_groups->len)
        g_ptr_array_add(plan->counter_groups, g_ptr_array_steal_index(other->counter_groups, 0));
    while (!counts && other->accounts->len)
        g_ptr_array_add(plan->accounts, g_ptr_array_steal_index(other->accounts, 0));
    json_object_update_missing(plan->details, other->details);
    POINTERS_FOR_EACH(const char, note, other->notes)
        if (!g_ptr_array_find_with_equal_func(plan->notes, note, g_str_equal, NULL))
            plan_add_note(plan, "%s", note);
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
