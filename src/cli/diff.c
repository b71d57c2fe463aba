// `sonde diff`.
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "recording/redact.h"
#include "report/compare.h"

// clang-format off
static const ParamGroup diff_params = { "Comparison", (const Param[]){
    { "fail-if-slower", 0, PARAM_TEXT, "PERCENT",
      "Exit with 1 if AFTER took more than this much longer, and with 125 if that cannot be judged" },
    { "task", 0, PARAM_TEXT, "NAME", "Compare them as this task: one that both runs hold, or what to make of perf's files" },
    { "redact", 0, PARAM_FLAG, NULL, "Leave source text, arguments and the hosts' names out of the report" },
    { 0 },
} };
// clang-format on

static const char examples[] = "  sonde diff before after\n"
                               "  sonde diff before.tar after.tar --fail-if-slower 5%\n"
                               "  sonde diff before after --format html --output-file change.html\n";

static Report *report_of(Recording *recording, const Request *request, GError **error)
{
    const Task *task = input_task(recording, request->args, error);
    g_autoptr(Args) args = task ? command_parse(&diff_command, task, request->words, error) : NULL;
    if (!args)
        return NULL;
    if (args_given(args, "redact"))
        recording_redact(recording);
    return task_report(task, recording, args, output_wants_all(args), error);
}

static Report *report_at(const char *path, const Request *request, GError **error)
{
    g_autoptr(Recording) recording = input_open(path, request->args, error);
    Report *report = recording ? report_of(recording, request, error) : NULL;
    if (recording && !report)
        g_prefix_error(error, "%s: ", path);
    return report;
}

static int judge(const Report *before, const Report *after, double allowed, const Args *args, GError **error)
{
    g_autofree char *flaw = compare_why_no_speedup(before, after);
    if (flaw)
        return fail(error, "--fail-if-slower cannot judge these runs, as %s", flaw);
    double slowdown = report_fact(after, "elapsed_s").number / report_fact(before, "elapsed_s").number - 1;
    if (slowdown > allowed)
        say(args, LEVEL_ERROR, "the run after took %.1f%% longer, and --fail-if-slower allows %g%%",
            100 * slowdown, 100 * allowed);
    return slowdown > allowed;
}

static bool check_usage(const Args *args, double *allowed, GError **error)
{
    if (g_strv_length(args_rest(args)) != 2)
        return fail_usage(error, "name two recordings, as in: sonde diff BEFORE AFTER");
    const char *limit = args_text(args, "fail-if-slower");
    if (limit && !parse_percent(limit, allowed))
        return fail_usage(error, "--fail-if-slower takes a percentage such as 5%%, not '%s'", limit);
    return output_check(args, error);
}

static int run_diff(const Request *request, GError **error)
{
    const Args *args = request->args;
    double allowed = NAN;
    if (!check_usage(args, &allowed, error))
        return 0;
    g_autoptr(Report) before = report_at(args_rest(args)[0], request, error);
    g_autoptr(Report) after = before ? report_at(args_rest(args)[1], request, error) : NULL;
    g_autoptr(Report) report = after ? compare_reports(before, after, error) : NULL;
    if (!report || !output_write(report, args, (Destination){ 0 }, error))
        return 0;
    return isnan(allowed) ? 0 : judge(before, after, allowed, args, error);
}

const Command diff_command = {
    .name = "diff",
    .summary = "Compare two recordings: before and after a change",
    .description = "Compare two recordings. Their task's options, such as --function, apply to both:\n"
                   "'sonde help report' lists those",
    .usage = "BEFORE AFTER [OPTIONS]",
    .examples = examples,
    .kind = ARGS_OF_REPORT,
    .reads_recordings = true,
    .own = &diff_params,
    .shared = { &output_params },
    .run = run_diff,
};
