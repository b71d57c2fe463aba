#include "cli/job/job.h"

#include "base/text.h"
#include "cli/inherited.h"
#include "cli/job/launcher.h"
#include "cli/job/rank.h"
#include "cli/job/whole.h"
#include "cli/terminal.h"
#include "collect/signals.h"
#include "collect/workload.h"

#define POLL_NS (250 * NS_PER_MS)
// Launchers give their ranks a second or two between asking them to end and killing them.
#define INTERRUPTED_PATIENCE_NS (5 * NS_PER_S)

// clang-format off
const ParamGroup part_params = { "Parts", (const Param[]){
    { "as-rank-in", 0, PARAM_TEXT, "DIR", "Record a rank of the job in this folder, for another Sonde to report" },
    { "as-node-in", 0, PARAM_TEXT, "DIR", "Record one of the --nodes in this folder, for another Sonde to report" },
    { 0 },
} };
// clang-format on

bool job_is_wanted(const Request *request)
{
    return request->task->reports_jobs || args_given(request->args, "job");
}

bool job_is_to_be_launched(const Request *request)
{
    const Args *args = request->args;
    return job_is_wanted(request) && !args_given(args, "as-rank-in") && launcher_is_in(args_rest(args));
}

static char **wrap_command(const Request *request, const char *folder, GError **error)
{
    char **command = args_rest(request->args);
    g_autofree char *self = g_file_read_link("/proc/self/exe", error),
                    *absolute = g_canonicalize_filename(folder, NULL);
    if (!self)
        return NULL;
    char *start[] = { self, (char *)request->task->name, "--as-rank-in", absolute };
    guint options = g_strv_length(request->words) - g_strv_length(command);
    g_autofree char **wrapper = g_new0(char *, G_N_ELEMENTS(start) + options + 1);
    memcpy(wrapper, start, sizeof start);
    memcpy(wrapper + G_N_ELEMENTS(start), request->words, options * sizeof *wrapper);
    return launcher_wrap(command, wrapper, error);
}

static bool start_launcher(const Request *request, char **command, Workload **launcher, sigset_t *signals,
                           GError **error)
{
    g_autoptr(GArray) inherited = inherited_find(args_text(request->args, "output-file"));
    bool is_in_cgroup;
    if (!(*launcher = workload_fork(command, -1, &is_in_cgroup, error)))
        return false;
    signals_take_over(signals);
    inherited_release(inherited);
    return workload_release(*launcher, NULL, error);
}

// False if Ctrl-\ asks for no report.
static bool await_recordings(const Request *request, const char *folder, Workload *launcher,
                             const sigset_t *signals)
{
    bool may_end_first = args_given(request->args, "duration");
    guint ended = 0;
    for (uint64_t until_ns = UINT64_MAX; !workload_has_ended(launcher) && monotonic_ns() < until_ns;) {
        int number = signals_wait(signals, POLL_NS);
        if (number == SIGQUIT)
            return false;
        if (number && number != SIGCHLD)
            until_ns = MIN(until_ns, monotonic_ns() + INTERRUPTED_PATIENCE_NS);
        if (may_end_first && ranks_have_timed_out(folder, &ended))
            break;
    }
    return true;
}

static int await_launcher(const Request *request, Workload *launcher, const sigset_t *signals)
{
    if (!workload_has_ended(launcher))
        record_say_still_runs(request, launcher->pid);
    while (!workload_has_ended(launcher))
        if (signals_wait(signals, NS_PER_S) == SIGTERM && !workload_has_ended(launcher))
            return 128 + SIGTERM;
    return launcher->status;
}

static int follow(const Request *request, Whole *whole, Workload *launcher, const sigset_t *signals,
                  GError **error)
{
    bool reports = await_recordings(request, whole->folder, launcher, signals);
    if (workload_has_ended(launcher) && whole_discard(whole)) {
        say(request->args, LEVEL_ERROR,
            "no rank was recorded here. On several hosts, each needs Sonde at the "
            "same path, and this one needs rank 0 or a file system that all share");
        return launcher->status ? launcher->status : 125;
    }
    if (reports)
        whole_conclude(whole, request, launcher->status, error);
    close_descriptor(&whole->hold);
    return await_launcher(request, launcher, signals);
}

int job_launch(const Request *request, GError **error)
{
    char **command = args_rest(request->args);
    // The launcher is left out, so that `mpirun -n 2 ./app` and `srun ./app` are runs of one program.
    g_autoptr(Whole) whole = whole_new(request, launcher_program(command));
    whole->session->launch = text_command_line((const char *const *)command);
    session_hold_ranks(whole->session, 0, "launched");
    if (!whole_begin(whole, request, error))
        return 0;
    g_auto(GStrv) wrapped = wrap_command(request, whole->folder, error);
    Workload *launcher = NULL;
    sigset_t signals;
    int status = 0;
    if (wrapped && start_launcher(request, wrapped, &launcher, &signals, error))
        status = follow(request, whole, launcher, &signals, error);
    else
        whole_discard(whole);
    g_clear_pointer(&launcher, workload_free);
    return status;
}
