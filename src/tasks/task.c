#include "tasks/task.h"

#include "base/parse.h"
#include "recording/parts.h"
#include "report/advice.h"
#include "tasks/context.h"
#include "tasks/counters/counters.h"
#include "tasks/hotspot.h"
#include "tasks/hpc_perf/hpc_perf.h"
#include "tasks/locks/locks.h"
#include "tasks/memory/memory.h"
#include "tasks/miss/miss.h"
#include "tasks/numafast/numafast.h"
#include "tasks/parts/summary.h"
#include "tasks/roofline/roofline.h"
#include "tasks/run/run.h"
#include "tasks/sched/sched.h"
#include "tasks/system/system.h"
#include "tasks/target.h"
#include "tasks/top_down/top_down.h"
#include "tasks/turbostat/turbostat.h"

enum { INTERVALS_MAX = 100000 };

// clang-format off
const Task *const tasks[] = {
    &overall_task,
    &hotspot_task,
    &top_down_task,
    &miss_task,
    &roofline_task,
    &memory_task,
    &numafast_task,
    &hpc_perf_task,
    &counters_task,
    &turbostat_task,
    &sched_task,
    &locks_task,
    &system_task,
    NULL,
};
// clang-format on

const Task *task_find(const char *name)
{
    for (const Task *const *task = tasks; *task; task++)
        if (g_str_equal((*task)->name, name))
            return *task;
    return NULL;
}

GPtrArray *task_params(const Task *task, ArgsKind kind, const ParamGroup *own)
{
    GPtrArray *groups = g_ptr_array_new();
    if (task && task->vendor_params[kind])
        g_ptr_array_add(groups, (void *)task->vendor_params[kind]);
    if (own)
        g_ptr_array_add(groups, (void *)own);
    for (size_t i = 0; task && task->groups[i]; i++)
        g_ptr_array_add(groups, (void *)task->groups[i]);
    return groups;
}

bool task_is_held(const Task *task, Recording *recording)
{
    g_autoptr(Recording) part = NULL;
    for (guint i = 0; !part && recording_has_parts(recording) && i < recording_part_count(recording); i++)
        part = recording_open_part(recording, i, NULL);
    const Session *session = (part ? part : recording)->session;
    return g_str_equal(session->task, task->name) ||
           json_object_get(json_object_get(session->details, HELD_TASKS_KEY), task->name);
}

// A reading cannot be divided, so times are widened to whole ticks.
static uint64_t up_to_tick(const Recording *recording, uint64_t ns)
{
    uint64_t tick_ns = MAX(recording->session->poll_ns, 1);
    return ns + MIN((tick_ns - ns % tick_ns) % tick_ns, UINT64_MAX - ns);
}

// In a report of an earlier recording, --delay and --duration choose a part of it, as --from and --to do.
Query task_query(Recording *recording, const Args *args)
{
    bool is_later = args_kind(args) == ARGS_OF_REPORT;
    Query query = { recording, args, args_integer(args, "from"), UINT64_MAX, EXTENT_USUAL };
    if (is_later && args_given(args, "delay"))
        query.from_ns = args_integer(args, "delay");
    if (is_later && args_given(args, "duration"))
        query.to_ns = query.from_ns + MIN(args_integer(args, "duration"), UINT64_MAX - query.from_ns);
    if (args_given(args, "to"))
        query.to_ns = args_integer(args, "to");
    query.from_ns -= query.from_ns % MAX(recording->session->poll_ns, 1);
    query.to_ns = up_to_tick(recording, query.to_ns);
    return query;
}

uint64_t query_interval_ns(const Query *query)
{
    const Args *args = query->args;
    return up_to_tick(query->recording, args_given(args, "interval")
                                            ? args_integer(args, "interval")
                                            : query->recording->session->interval_ns);
}

bool query_is_narrowed_by(const Query *query, const char *option)
{
    return args_kind(query->args) == ARGS_OF_REPORT && args_given(query->args, option);
}

bool query_takes(const Query *query, const char *option, int number)
{
    return !query_is_narrowed_by(query, option) ||
           number_list_contains(args_numbers(query->args, option), number);
}

Report *task_answer(const Task *task, const Query *query, const char *title, GError **error)
{
    g_autoptr(Report) report = report_new(task->name, title);
    report->sonde_pid = (uint32_t)document_count(query->recording->session->details, SONDE_PID_KEY);
    context_add_facts(query, report);
    return task->report(query, report, error) ? g_steal_pointer(&report) : NULL;
}

Report *task_report_interval(const Task *task, Recording *recording, const Args *args, guint index,
                             GError **error)
{
    Query query = task_query(recording, args);
    query.extent = EXTENT_BRIEF;
    query.from_ns += index * query_interval_ns(&query);
    query.to_ns = MIN(query.to_ns, query.from_ns + query_interval_ns(&query));
    g_autofree char *title = g_strdup_printf("%s Summary Report-%u", task->title, index + 1);
    return task_answer(task, &query, title, error);
}

static bool add_intervals(const Task *task, const Query *query, Report *report, GError **error)
{
    uint64_t end_ns = MIN(query->to_ns, query->recording->elapsed_ns), interval_ns = query_interval_ns(query);
    uint64_t count = (end_ns - MIN(end_ns, query->from_ns) + interval_ns - 1) / interval_ns;
    if (count > INTERVALS_MAX)
        return fail_usage(error, "that would be over %d sub-reports: choose a longer --interval",
                          INTERVALS_MAX);
    for (guint index = 0; index < count; index++) {
        Report *interval = task_report_interval(task, query->recording, query->args, index, error);
        if (!interval)
            return false;
        g_ptr_array_add(report->intervals, interval);
    }
    return true;
}

Report *task_report(const Task *task, Recording *recording, const Args *args, bool is_full, GError **error)
{
    Query query = task_query(recording, args);
    query.extent = is_full ? EXTENT_FULL : EXTENT_USUAL;
    if (!time_range_check(args, error))
        return NULL;
    if (query.from_ns > recording->elapsed_ns) {
        fail_usage(error, "the time range starts after the recording's end, at %.3f s",
                   seconds_of(recording->elapsed_ns));
        return NULL;
    }

    if (parts_want_summary(task, recording))
        return parts_summary(task, &query, error);

    const char *target = recording->session->target;
    bool has_intervals = query_interval_ns(&query) && !task->draws_intervals;
    g_autofree char *title = has_intervals ? g_strdup_printf("%s Summary Report-ALL: %s", task->title, target)
                                           : g_strdup_printf("%s report: %s", task->title, target);
    g_autoptr(Report) report = task_answer(task, &query, title, error);
    if (!report || !advice_apply(report, error) ||
        (has_intervals && !add_intervals(task, &query, report, error)))
        return NULL;
    context_add_notes(&query, report);
    return g_steal_pointer(&report);
}
