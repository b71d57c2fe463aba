#include "tasks/run/deeper.h"

#include "base/text.h"
#include "recording/parts.h"
#include "tasks/roofline/roofline.h"

// A command is not kept here but in the session's target, which can be redacted.
static const char target_key[] = "run.target";
static const char launch_key[] = "run.roofline_must_launch";

void deeper_plan(Plan *plan, const Args *args, const Machine *machine)
{
    if (plan->target != TARGET_COMMAND && machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause)
        json_object_set_new(plan->details, launch_key, json_true());
    g_autofree char *options = plan->pids
                                   ? g_strconcat("--pid ", args_text(args, "pid"), " --duration 10", NULL)
                               : plan->target == TARGET_SYSTEM ? g_strdup("--duration 10")
                                                               : NULL;
    if (options)
        json_object_set_new(plan->details, target_key, document_text(options));
}

static char *same_target(const char *task, const Recording *recording)
{
    const Session *session = recording->session;
    if (g_str_equal(task, roofline_task.name) && json_object_get(session->details, launch_key))
        return g_strdup("YOUR-COMMAND");
    const char *options = document_string(session->details, target_key);
    if (options)
        return g_strdup(options);
    if (g_str_has_prefix(session->target, "cgroup "))
        return g_strconcat("--duration 10 --", session->target, NULL);
    if (session->launch)
        return g_strconcat("--job ", session->launch, NULL);
    // A Sonde that was itself launched never saw the launcher's command.
    guint ranks = session_job(session) ? recording_part_count(recording) : session_part_count(session);
    return ranks ? g_strdup_printf("--job mpirun -n %u %s", ranks, session->target)
                 : g_strdup(session->target);
}

// A finding that is of one rank of a job is best seen in that rank's own report.
static char *same_recording(const Task *task, const Members *members, const Query *query)
{
    const Recording *recording = query->recording;
    const char *path = recording->folder ? recording->folder : store_package_path(recording->store);
    g_autofree char *part = members->rank && !task->reports_jobs ? g_strdup_printf("%u", members->rank_number)
                            : recording->folder                  ? NULL
                                                                 : g_strdup(args_text(query->args, "part"));
    return text_command_line((const char *const[]){ "-i", path, part ? "--part" : NULL, part, NULL });
}

const char *deeper_command(Deeper deeper, const Members *members, const Query *query, Report *report)
{
    if (deeper.needs_new_run) {
        g_autofree char *target = same_target(deeper.task, query->recording);
        return report_printf(report, "sonde %s %s", deeper.task, target);
    }
    g_autofree char *input = same_recording(task_find(deeper.task), members, query);
    return report_printf(report, "sonde report %s --task %s", input, deeper.task);
}
