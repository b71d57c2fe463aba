// `sonde diff`.
#include "base/parse.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/share.h"
#include "cli/terminal.h"
#include "recording/redact.h"
#include "report/compare.h"

// clang-format off
static const ParamGroup diff_params = { "Comparison", (const Param[]){
    { "fail-if-slower", 0, PARAM_TEXT, "PERCENT",
      "Exit with 1 if AFTER took more than this much longer, and with 125 if that cannot be judged" },
    { "task", 0, PARAM_TEXT, "NAME", "What to make of perf's files, as in 'sonde report'" },
    { "redact", 0, PARAM_FLAG, NULL, "Leave source text, arguments and the hosts' names out of the report" },
    { 0 },
} };
// clang-format on

static const char examples[] = "  sonde diff before after\n"
                               "  sonde diff before.tar after.tar --fail-if-slower 5%\n"
                               "  sonde diff before after --format html --output-file change.html\n";

static GPtrArray *params_for(const Task *task)
{
    GPtrArray *groups = command_params(&diff_params, task, ARGS_OF_REPORT);
    g_ptr_array_remove(groups, (void *)&share_params);
    return groups;
}

static Args *parse_for(const Task *task, char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = params_for(task);
    return args_parse(groups, ARGS_OF_REPORT, words, error);
}

static Report *report_of(Recording *recording, char **words, GError **error)
{
    const Task *task = task_of_recording(recording, error);
    g_autoptr(Args) args = task ? parse_for(task, words, error) : NULL;
    if (!args)
        return NULL;
    if (args_given(args, "redact"))
        recording_redact(recording);
    return task_report(task, recording, args, output_wants_all(args), error);
}

static Report *report_at(const char *path, const Args *args, char **words, GError **error)
{
    g_autoptr(Recording) recording = input_open(path, args, error);
    Report *report = recording ? report_of(recording, words, error) : NULL;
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
    const char *task = args_text(args, "task");
    if (task && !task_find(task))
        return fail_usage(error, "there is no task '%s'; 'sonde help' lists them", task);
    const char *limit = args_text(args, "fail-if-slower");
    if (limit && !parse_percent(limit, allowed))
        return fail_usage(error, "--fail-if-slower takes a percentage such as 5%%, not '%s'", limit);
    return output_check(args, error);
}

Help *help_of_diff(void)
{
    g_autoptr(GPtrArray) groups = params_for(NULL);
    return help_new("sonde diff BEFORE AFTER [OPTIONS]",
                    "Compare two recordings. Their task's options, such as --function, apply to both", groups,
                    ARGS_OF_REPORT, examples);
}

int run_diff(char **words, GError **error)
{
    g_autoptr(Args) args = parse_for_any_task(parse_for, words, error);
    if (args && args_given(args, "help"))
        return help_show(help_of_diff());
    double allowed = NAN;
    if (!args || !check_usage(args, &allowed, error))
        return 0;
    g_autoptr(Report) before = report_at(args_rest(args)[0], args, words, error);
    g_autoptr(Report) after = before ? report_at(args_rest(args)[1], args, words, error) : NULL;
    g_autoptr(Report) report = after ? compare_reports(before, after, error) : NULL;
    if (!report || !output_write(report, args, (Destination){ 0 }, error))
        return 0;
    return isnan(allowed) ? 0 : judge(before, after, allowed, args, error);
}
