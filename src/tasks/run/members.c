#include "tasks/run/members.h"

#include "machine/numa.h"
#include "recording/parts.h"
#include "report/advice.h"
#include "report/format.h"
#include "tasks/hotspot.h"
#include "tasks/hpc_perf/hpc_perf.h"
#include "tasks/locks/locks.h"
#include "tasks/miss/miss.h"
#include "tasks/numafast/numafast.h"
#include "tasks/roofline/loop_bodies.h"
#include "tasks/run/loops.h"
#include "tasks/system/system.h"
#include "tasks/target.h"
#include "tasks/top_down/top_down.h"

#define SHARE_SHOWN 0.01
#define CPU_S_LEAST 0.1
#define OWN_SHARE_NOTED 0.02
enum { TRIES_MAX = 2, TOP_FUNCTIONS = 5, TOP_MODULES = 3, SAMPLES_LEAST = 20 };

typedef struct {
    const Task *task;
    const char *options[TRIES_MAX]; // the first that can be planned; its report gets the last
    const char *tables;             // those worth a look even where they lead to no finding
    bool (*suits)(const Plan *plan, const Machine *machine);
    bool is_of_host;
} Member;

static bool has_several_nodes(const Plan *plan G_GNUC_UNUSED, const Machine *machine)
{
    g_autoptr(json_t) nodes = numa_describe(machine);
    return json_array_size(nodes) > 1;
}

static bool launches(const Plan *plan, const Machine *machine G_GNUC_UNUSED)
{
    return plan->target == TARGET_COMMAND;
}

// The timer leaves every counter to `top-down`. Where two members disagree, the plan is the earlier one's.
// clang-format off
static const Member all_members[] = {
    { &hotspot_task, { "--event cpu-clock" } },
    { &numafast_task, { "--event cpu-clock" }, "matrix processes", has_several_nodes, .is_of_host = true },
    { &miss_task, { "--event cpu-clock --source hardware --period 163840", "--event cpu-clock --source timer" },
      "lines sharing" },
    { &loops_task, { "" }, "loops" },
    { &top_down_task, { "" }, "tree" },
    { &locks_task, { "--method library" }, "locks sites idle", launches },
    { &hpc_perf_task, { "--profile-level graphic", "--profile-level detail" }, "time ranks waits regions", launches },
    { &system_task, { "" }, "processes", .is_of_host = true },
};
// clang-format on

#define MEMBERS_FOR_EACH(member) \
    for (const Member *member = all_members; (member) < all_members + G_N_ELEMENTS(all_members); (member)++)

static Args *args_for(const Member *member, const char *options, const Args *args)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (const ParamGroup *const *group = member->task->groups; *group; group++)
        g_ptr_array_add(groups, (void *)*group);
    g_auto(GStrv) words = g_strsplit(options, " ", -1);
    return args_derive(args, groups, words);
}

static Plan *plan_member(const Member *member, const Args *args, const Machine *machine, GError **error)
{
    for (int i = 0;; i++) {
        g_autoptr(Args) own = args_for(member, member->options[i], args);
        Plan *plan = member->task->plan(own, machine, error);
        if (plan || i + 1 == TRIES_MAX || !member->options[i + 1])
            return plan;
        g_clear_error(error);
    }
}

Plan *members_plan(const Args *args, const Machine *machine, GError **error)
{
    g_autoptr(Plan) plan = target_plan(args, machine, error);
    if (!plan)
        return NULL;
    json_t *planned = json_object();
    json_object_set_new(plan->details, HELD_TASKS_KEY, planned);
    MEMBERS_FOR_EACH(member) {
        g_autoptr(GError) obstacle = NULL;
        if (member->suits && !member->suits(plan, machine))
            continue;
        g_autoptr(Plan) own = plan_member(member, args, machine, &obstacle);
        if (!own && member->task == &hotspot_task) {
            g_propagate_error(error, g_steal_pointer(&obstacle));
            return NULL;
        }
        if (!own) {
            plan_add_note(plan, "'%s' is left out: %s.", member->task->name, obstacle->message);
            continue;
        }
        // That of `top-down` says it for all.
        if (member->task == &hpc_perf_task)
            g_ptr_array_set_size(own->notes, 0);
        plan_merge(plan, own);
        json_object_set_new(planned, member->task->name, json_true());
    }
    plan->optional_for[POLL_LOCKS] = locks_task.name;
    plan->optional_for[POLL_HPC] = hpc_perf_task.name;
    // A library in every malloc() is not cheap, and nor is tracing every system call for the futexes.
    plan->follows_heap = false;
    if (!launches(plan, machine))
        plan_add_note(plan, "Locks, MPI and OpenMP are watched only in a program that Sonde launches. "
                            "'sonde locks' can trace the locks of others.");
    return g_steal_pointer(&plan);
}

void members_leave_host(Plan *plan)
{
    static const PollKind kinds[] = { POLL_PRESSURE, POLL_CGROUP,  POLL_MEMORY, POLL_NODES,
                                      POLL_DISKS,    POLL_NETWORK, POLL_RDMA,   POLL_INTERRUPTS };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        plan->polls[kinds[i]] = false;
    MEMBERS_FOR_EACH(member)
        if (member->is_of_host)
            json_object_del(json_object_get(plan->details, HELD_TASKS_KEY), member->task->name);
}

static Report *report_member(const Member *member, Query query, GError **error)
{
    g_autoptr(Args) args = args_for(member, member->options[!!member->options[1]], query.args);
    query.args = args;
    query.extent = member->task == &hotspot_task ? query.extent : MIN(query.extent, EXTENT_USUAL);
    g_autoptr(Report) report = task_answer(member->task, &query, member->task->title, error);
    return report && advice_apply(report, error) ? g_steal_pointer(&report) : NULL;
}

static bool add_report(Members *members, const Member *member, Query query, Report *report, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (!task_is_held(member->task, query.recording))
        return true;
    Report *own = report_member(member, query, &failure);
    if (!own && member->task == &hotspot_task) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    if (own)
        g_ptr_array_add(members->reports, own);
    else
        report_add_note(report, "'%s' is left out: %s.", member->task->name, failure->message);
    return true;
}

// The others wait for the busiest rank, so it is its code that sets the job's time.
static bool narrow_to_rank(Members *members, Query *query, Report *report, GError **error)
{
    const Table *ranks = report_find_table(members_find(members, &hpc_perf_task), "ranks");
    guint index = 0, count = recording_part_count(query->recording);
    while (index + 1 < count && recording_part(query->recording, index)->state == PART_MISSING)
        index++;
    const char *why = "the first";
    for (guint row = 0; ranks && row < table_row_count(ranks); row++) {
        double rank = table_cell(ranks, row, "rank").number;
        if (table_cell(ranks, row, "is_busiest").number > 0 && rank < count) {
            index = (guint)rank;
            why = "the busiest";
        }
    }
    const Part *part = recording_part(query->recording, index);
    if (!(members->rank = recording_open_part(query->recording, index, error)))
        return false;
    members->rank_number = index;
    query->recording = members->rank;
    query->from_ns = part_own_time_ns(part, query->from_ns);
    query->to_ns = part_own_time_ns(part, query->to_ns);
    report_add_note(report, "MPI and OpenMP are of the whole job. All else is of rank %u, %s.", index, why);
    return true;
}

Members *members_report(const Query *query, Report *report, GError **error)
{
    g_autoptr(Members) members = g_new0(Members, 1);
    members->reports = g_ptr_array_new_with_free_func((GDestroyNotify)report_free);
    g_ptr_array_add(members->reports, report_new(NULL, NULL));
    MEMBERS_FOR_EACH(member)
        if (member->task->reports_jobs && query->extent != EXTENT_BRIEF)
            add_report(members, member, *query, report, NULL);
    Query narrow = *query;
    if (recording_has_parts(query->recording) && !narrow_to_rank(members, &narrow, report, error))
        return NULL;
    MEMBERS_FOR_EACH(member)
        if (!member->task->reports_jobs && !add_report(members, member, narrow, report, error))
            return NULL;
    return g_steal_pointer(&members);
}

bool members_report_function(const Query *query, Report *report, GError **error)
{
    if (recording_has_parts(query->recording))
        return fail_usage(error, "--function is for one rank: choose it with --part RANK");
    const Member *profiler = &all_members[0];
    g_autoptr(Args) args = args_for(profiler, profiler->options[0], query->args);
    Query own = *query;
    own.args = args;
    return profiler->task->report(&own, report, error);
}

void members_free(Members *members)
{
    g_ptr_array_unref(members->reports);
    g_clear_pointer(&members->rank, recording_free);
    g_free(members);
}

const Report *members_find(const Members *members, const Task *task)
{
    POINTERS_FOR_EACH(const Report, report, members->reports)
        if (g_strcmp0(report->task, task->name) == 0)
            return report;
    return members->reports->pdata[0];
}

// The profile's tables keep their names, by which the browser, the stack formats and `diff` know them.
const char *member_table_id(const Report *member, const char *table_id, Report *report)
{
    return !table_id || g_str_equal(member->task, hotspot_task.name)
               ? table_id
               : report_printf(report, "%s.%s", member->task, table_id);
}

static bool is_wanted(const Member *member, const Table *table, const char *id, const Report *report)
{
    ARRAY_FOR_EACH(const Finding, finding, report->findings)
        if (g_strcmp0(finding->table, id) == 0)
            return true;
    g_auto(GStrv) names = member->tables ? g_strsplit(member->tables, " ", -1) : NULL;
    return !names || (table_row_count(table) && g_strv_contains((const char *const *)names, table->id));
}

static void adopt_profile(const Report *profile, const Query *query, Report *report)
{
    static const char *const shown[] = { "cpu_s", "filter", "samples", "lost_samples", "throttles", NULL };
    ARRAY_FOR_EACH(const Fact, fact, profile->facts) {
        Column column = fact->column;
        column.detail |= !g_strv_contains(shown, column.id);
        if (!report_find_fact(report, column.id))
            report_add_fact(report, fact->group, column, fact->value);
    }
    POINTERS_FOR_EACH(const char, note, profile->notes)
        if (query->extent != EXTENT_BRIEF)
            report_add_note(report, "%s", note);
}

bool members_have_profile(const Report *report)
{
    // Time that could not be sampled, as an ordinary user's in the kernel, has rows too.
    return (report_fact(report, "samples").number >= SAMPLES_LEAST ||
            report_fact(report, "cpu_s").number >= CPU_S_LEAST) &&
           table_row_count(report_find_table(report, "functions"));
}

// Returns the share of the CPU time in them.
static double show_top_rows(Table *table, guint most)
{
    double shown = 0;
    for (guint row = 0; table && row < MIN(table_row_count(table), most); row++) {
        double share = table_cell(table, row, "self_share").number;
        table->text_rows += share >= SHARE_SHOWN;
        shown += share;
    }
    return shown;
}

static void note_own_libraries(const Table *modules, Report *report)
{
    for (guint row = 0; modules && row < table_row_count(modules); row++) {
        Cell share = table_cell(modules, row, "self_share");
        g_autofree char *text = format_cell(UNIT_RATIO, share);
        if (g_strcmp0(table_cell(modules, row, "module").text, "[sonde-locks]") == 0 &&
            share.number >= OWN_SHARE_NOTED)
            report_add_note(
                report,
                "Sonde's own watch on locks took %s of the CPU time. 'sonde hotspot' profiles without it.",
                text);
    }
}

void members_adopt(const Members *members, const Query *query, Report *report)
{
    adopt_profile(members_find(members, &hotspot_task), query, report);
    MEMBERS_FOR_EACH(member) {
        const Report *own = members_find(members, member->task);
        POINTERS_FOR_EACH(const Table, table, own->tables) {
            const char *id = member_table_id(own, table->id, report);
            const char *title =
                id == table->id ? table->title : report_printf(report, "%s: %s", own->title, table->title);
            if (is_wanted(member, table, id, report))
                report_copy_table(report, table, id, title)->text_rows = 0;
        }
    }
    if (query->extent != EXTENT_BRIEF)
        loop_bodies_note_lack(query->recording, report);
    if (!members_have_profile(report))
        return;
    double shown_share = show_top_rows(report_find_table(report, "functions"), TOP_FUNCTIONS);
    Table *modules = query->extent == EXTENT_BRIEF ? NULL : report_find_table(report, "modules");
    // The functions of a build or an interpreter are many and small, so their files say more.
    if (shown_share < 0.5)
        show_top_rows(modules, TOP_MODULES);
    note_own_libraries(modules, report);
}
