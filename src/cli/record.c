// `sonde TASK`: plan, collect, report.
#include "cli/record.h"

#include "base/text.h"
#include "cli/bmc_login.h"
#include "cli/export.h"
#include "cli/inherited.h"
#include "cli/job/job.h"
#include "cli/job/nodes/nodes.h"
#include "cli/job/rank.h"
#include "cli/plan_report.h"
#include "cli/progress.h"
#include "cli/share.h"
#include "cli/task_files.h"
#include "cli/terminal.h"
#include "collect/collector.h"
#include "collect/job/clock.h"
#include "collect/probe.h"
#include "recording/folder.h"
#include "recording/perf_command.h"
#include "tasks/counters/counters.h"
#include "tasks/counting/counting.h"

#include <signal.h>

// clang-format off
static const ParamGroup recording_params = { "Recording", (const Param[]){
    { "output", 'o', PARAM_TEXT, "DIR", "The recording's folder. By default a new one in the current folder",
      .alias = "outpath" },
    { "no-report", 0, PARAM_FLAG, NULL, "Only record" },
    { "dry-run", 0, PARAM_FLAG, NULL, "Only show what would be recorded" },
    { "machine", 0, PARAM_TEXT, "DIR", "With --dry-run: plan for another machine, from its 'sonde snapshot'" },
    { 0 },
} };
// clang-format on

typedef struct {
    const Request *request;
    const Args *args; // the request's
    const Plan *plan;
    const char *folder;
    bool is_part;      // of a recording that is reported as a whole
    Rank *rank;        // if that part is a rank
    Recording *so_far; // for sub-reports
    guint intervals_shown;
    bool has_warned;
    ProgressLine progress;
} Run;

static bool show_next_interval(Run *run, GError **error)
{
    if (run->so_far ? !recording_refresh(run->so_far, error)
                    : !(run->so_far = recording_open(run->folder, error)))
        return false;
    g_autoptr(Report) report =
        task_report_interval(run->request->task, run->so_far, run->args, run->intervals_shown, error);
    if (!report)
        return false;
    run->intervals_shown++;
    if (!output_is_live(run->args))
        return output_write(report, run->args, (Destination){ run->folder }, error);
    TextStyle style = text_style_for(run->args, stdout);
    render_text(report, &style, stdout);
    printf("\n");
    fflush(stdout);
    return true;
}

// Prometheus is to see the latest interval alone.
static void publish_latest_interval(Run *run, const Progress *progress)
{
    uint64_t ended = progress->flushed_ns / run->plan->interval_ns;
    if (ended <= run->intervals_shown)
        return;
    run->intervals_shown = (guint)ended - 1;
    g_autoptr(GError) error = NULL;
    bool is_published = show_next_interval(run, &error);
    if (!is_published && !run->has_warned)
        say(run->args, LEVEL_WARNING, "%s", error->message);
    run->has_warned = !is_published;
}

// A sub-report that fails now fails again in the final report, which says why.
static void show_intervals(Run *run, const Progress *progress)
{
    const Args *args = run->args;
    uint64_t interval_ns = run->plan->interval_ns, from_ns = args_integer(args, "from");
    if (!run->plan->shows_intervals || args_given(args, "no-report") || args_given(args, "to"))
        return;
    if (output_is(args, "prometheus") && !from_ns)
        publish_latest_interval(run, progress);
    while (output_is_live(args) &&
           from_ns + (run->intervals_shown + 1) * interval_ns <= progress->flushed_ns) {
        progress_hide(&run->progress);
        if (!show_next_interval(run, NULL))
            return;
    }
}

static void collect(Run *run, Collector *collector)
{
    for (Progress progress; collector_wait(collector, &progress);) {
        show_intervals(run, &progress);
        progress_show(&run->progress, run->args, &progress);
    }
    progress_hide(&run->progress);
    g_clear_pointer(&run->so_far, recording_free);
}

static bool report(const Request *request, Recording *recording, Destination destination, GError **error)
{
    const Args *args = request->args;
    if (output_is(args, "prometheus") && destination.intervals_shown)
        return true;
    g_autoptr(Report) result = task_report(request->task, recording, args, output_wants_all(args), error);
    return result && output_write(result, args, destination, error);
}

// A package that cannot be written does not cost the report.
void record_deliver(const Request *request, Recording *recording, bool reports, Destination destination,
                    GError **error)
{
    const Args *args = request->args;
    GError **first = share_recording(recording, args, destination.folder, error) ? error : NULL;
    if (!reports || (report(request, recording, destination, first) &&
                     task_files_write(request->task, recording, args, first)))
        export_session(request->task, recording, args, first);
}

void record_say_where(const Request *request, const char *folder)
{
    g_autofree char *quoted = text_command_line((const char *const[]){ folder, NULL });
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        say(request->args, LEVEL_INFO, "recorded in %s; for more: sonde report -i %s", quoted, quoted);
}

void record_say_still_runs(const Request *request, pid_t workload)
{
    say(request->args, LEVEL_WARNING,
        "collection has ended, and the workload (process %d) still runs: waiting for it", workload);
}

static void deliver(const Run *run, GError **error)
{
    const Args *args = run->args;
    bool reports = !args_given(args, "no-report") && !run->plan->only_records;
    if (!reports && !share_wants_package(args) && !args_given(args, "export-session"))
        return;
    g_autoptr(Recording) recording = recording_open(run->folder, error);
    Destination destination = { run->folder, run->plan->command, run->has_warned ? 0 : run->intervals_shown };
    if (recording)
        record_deliver(run->request, recording, reports, destination, error);
}

static void finish(const Run *run, Collector *collector)
{
    g_autoptr(GError) unsaved = NULL;
    if (!collector_finish(collector, &unsaved))
        say(run->args, LEVEL_WARNING, "%s", unsaved->message);
}

static int follow_alone(Run *run, Collector *collector, GError **error)
{
    collect(run, collector);
    finish(run, collector);
    bool is_abandoned = collector_was_abandoned(collector);
    if (!is_abandoned)
        deliver(run, error);
    record_say_where(run->request, run->folder);

    pid_t running = collector_running_workload(collector);
    if (running)
        record_say_still_runs(run->request, running);
    int status = collector_wait_for_workload(collector);
    return is_abandoned && !run->plan->command ? 128 + SIGQUIT : status;
}

static int follow_as_node(const Run *run, Collector *collector, Session *session, Writer *writer)
{
    session_set_part(session, 0, clock_of_host(session));
    writer_save_session(writer, NULL);
    for (Progress progress; collector_wait(collector, &progress);)
        continue;
    finish(run, collector);
    return collector_wait_for_workload(collector);
}

static int follow_as_rank(const Run *run, Collector *collector, Session *session, Writer *writer,
                          GError **error)
{
    const char *cause = rank_tick(run->rank, session, writer);
    for (Progress progress; !cause && collector_wait(collector, &progress);)
        cause = rank_tick(run->rank, session, writer);
    if (cause)
        collector_end(collector, cause);
    rank_tick(run->rank, session, writer);
    finish(run, collector);
    if (rank_seal(run->rank)) {
        int status = collector_wait_for_workload(collector);
        session->exit_status = g_strcmp0(cause, END_AT_FINALIZE) == 0 ? status : session->exit_status;
    }
    rank_conclude(run->rank, session, writer, error);
    return collector_wait_for_workload(collector);
}

static char *make_folder(const Run *run, bool *is_new, GError **error)
{
    *is_new = true;
    if (run->rank)
        return g_strdup(rank_folder(run->rank));
    g_autofree char *asked =
        run->is_part ? g_strdup(args_text(run->args, "as-node-in")) : share_folder(run->args);
    return folder_make(asked, run->request->task->name, is_new, error);
}

static int record(Run *run, const Machine *machine, const GArray *inherited, GError **error)
{
    bool is_new;
    g_autofree char *folder = make_folder(run, &is_new, error);
    if (!folder)
        return 0;
    run->folder = folder;
    auto_close int hold = run->rank ? -1 : folder_hold(folder);
    g_autoptr(Session) session = session_from_plan(run->request->task->name, run->plan, machine);
    session->command_line = g_strdup(run->request->command_line);

    bool is_in_order =
        run->is_part || (output_check(run->args, error) && share_check(run->args, folder, error));
    g_autoptr(Writer) writer =
        is_in_order ? writer_create(folder, session, run->plan->max_bytes, error) : NULL;
    g_autoptr(Collector) collector =
        writer ? collector_start(run->plan, machine, session, writer, error) : NULL;
    if (!collector) {
        folder_discard(folder, writer, is_new);
        if (run->rank)
            rank_withdraw(run->rank);
        return 0;
    }
    inherited_release(inherited);
    return run->rank      ? follow_as_rank(run, collector, session, writer, error)
           : run->is_part ? follow_as_node(run, collector, session, writer)
                          : follow_alone(run, collector, error);
}

// By itself, as a node, or as a rank.
static int record_here(const Request *request, Plan *plan, const Machine *machine, GError **error)
{
    const Args *args = request->args;
    g_autoptr(GArray) inherited = inherited_find(args_text(args, "output-file"));
    bool is_node = args_given(args, "as-node-in");
    if (is_node && !(plan->max_bytes = nodes_share_of_size(request, error)))
        return 0;
    Placement placement;
    bool is_rank = !is_node && job_is_wanted(request) && placement_read(&placement);
    if (!is_rank && args_given(args, "as-rank-in"))
        return fail(error,
                    "the launcher does not tell its processes their ranks in any way that Sonde knows");
    g_autoptr(Rank) rank = is_rank ? rank_join(request, &placement, plan, error) : NULL;
    if (is_rank && !rank)
        return 0;
    Run run = { request, args, plan, .is_part = is_node || is_rank, .rank = rank };
    return record(&run, machine, inherited, error);
}

static Machine *machine_of(const Args *args, bool only_plans, GError **error)
{
    if (args_given(args, "machine") && !only_plans) {
        fail_usage(error, "--machine is for --dry-run: nothing can be recorded on a snapshot");
        return NULL;
    }
    if (args_given(args, "redact") && only_plans) {
        fail_usage(error, "--redact is for a recording, and this command makes none");
        return NULL;
    }
    Machine *machine = machine_read(args_text(args, "machine"), error);
    if (!machine || args_given(args, "machine"))
        return machine;
    if (!only_plans || !args_given(args, "cpu-model"))
        probe_machine(machine);
    else if (!counting_imagine_machine(args, machine, error))
        g_clear_pointer(&machine, machine_free);
    return machine;
}

static int show(Report *report, const Args *args, GError **error)
{
    if (!report)
        return 0;
    if (output_check(args, error))
        output_write(report, args, (Destination){ 0 }, error);
    report_free(report);
    return 0;
}

// perf's command gets a line of its own, unbroken, to be copied.
static int show_plan(const Task *task, const Plan *plan, const Machine *machine, const Args *args,
                     GError **error)
{
    Report *report = plan_report(task, plan, machine);
    const char *command = report_fact(report, "perf_command").text, *model = args_text(args, "cpu-model");
    g_autofree char *printable = command && output_is_live(args) ? text_printable(command) : NULL;
    show(report, args, error);
    if (printable && !*error)
        printf("\nThe same with perf alone, for 'sonde report -i " PERF_COMMAND_OUTPUT
               " --task %s%s%s':\n%s\n",
               task->name, model ? " --cpu-model " : "", model ? model : "", printable);
    return 0;
}

static Plan *make_plan(const Task *task, const Args *args, Machine *machine, GError **error)
{
    Plan *plan = task->plan(args, machine, error);
    if (!plan || !plan->has_alternative || args_given(args, "dry-run") || probe_plan(plan, machine))
        return plan;
    machine->can.lacks_planned_counters = true;
    plan_free(plan);
    return task->plan(args, machine, error);
}

static bool only_asks(const Request *request)
{
    return request->lists || args_given(request->args, "dry-run") || args_given(request->args, "system-info");
}

static int run_here(const Request *request, GError **error)
{
    const Task *task = request->task;
    const Args *args = request->args;
    bool is_dry = args_given(args, "dry-run");
    g_autoptr(Machine) machine = machine_of(args, only_asks(request), error);
    if (!machine)
        return 0;
    if (request->lists)
        return show(task->list ? task->list(args, machine, error) : event_list_report(machine), args, error);
    if (args_given(args, "system-info"))
        return show(counters_system_info(args, machine, error), args, error);
    if (args_given(args, "enable-irperf") && !request->words[1])
        return puts(counters_irperf_state(machine)) < 0;
    g_autoptr(Plan) plan = make_plan(task, args, machine, error);
    // What this host cannot measure, those of the ranks may.
    if (!is_dry && job_is_to_be_launched(request) && !g_error_matches(*error, SONDE_ERROR, ERROR_USAGE)) {
        g_clear_error(error);
        return job_launch(request, error);
    }
    if (!plan)
        return 0;
    if (is_dry)
        return show_plan(task, plan, machine, args, error);
    if (!bmc_login_complete(plan->bmc, args, error))
        return 0;

    POINTERS_FOR_EACH(const Event, event, plan->events)
        say(args, LEVEL_DEBUG, "sampling %s at %u Hz on %u CPUs", event->name, plan->frequency_hz,
            plan->cpus->len);
    return record_here(request, plan, machine, error);
}

static int run_task(const Request *request, GError **error)
{
    if (!args_given(request->args, "nodes") || args_given(request->args, "as-node-in"))
        return run_here(request, error);
    if (only_asks(request))
        return fail_usage(error, "--nodes is for a recording. To ask a node, write: sonde node NAME %s ...",
                          request->task->name);
    return nodes_record(request, error);
}

Command command_of_task(const Task *task)
{
    return (Command){
        .name = task->name,
        .summary = task->summary,
        .usage = "[OPTIONS] [[--] COMMAND [ARGUMENTS]]",
        .examples = task->examples,
        .kind = ARGS_OF_RECORDING,
        .task = task,
        .own = &recording_params,
        .shared = { &output_params, &share_params, &cluster_params },
        .hidden = &part_params,
        .run = run_task,
    };
}
