// `sonde report`.
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/terminal.h"

// clang-format off
static const ParamGroup input_params = { "Input", (const Param[]){
    { "input", 'i', PARAM_TEXT, "PATH", "A recording: its folder or its .ses file" },
    { 0 },
} };
// clang-format on

static const char examples[] =
    "  sonde report -i REC --function parse   callers, callees, source and assembly\n"
    "  sonde report -i REC --from 2 --to 5    a part of its time\n"
    "  sonde report -i REC --format html --output-file report.html\n";

static Args *parse_for(const Task *task, char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = command_params(&input_params, task);
    return args_parse(groups, ARGS_OF_REPORT, words, error);
}

// Which options there are depends on the recording, which the options name. Any task that reads them finds
// it.
static Args *parse_for_any_task(char **words, GError **error)
{
    Args *args = NULL;
    for (const Task *const *task = tasks; *task && !args; task++)
        args = parse_for(*task, words, NULL);
    return args ? args : parse_for(tasks[0], words, error);
}

static const char *input_of(const Args *args, GError **error)
{
    char **rest = args_rest(args);
    if (args_given(args, "input") + g_strv_length(rest) == 1)
        return *rest ? *rest : args_text(args, "input");
    fail_usage(error, "name one recording, as in: sonde report -i PATH");
    return NULL;
}

static void mention_idle_options(const Task *task, const Args *args)
{
    for (const ParamGroup *const *group = task->groups; *group; group++)
        for (const Param *param = (*group)->params; param->name; param++)
            if (param->only_recording && args_given(args, param->name))
                say(args, LEVEL_WARNING, "--%s has no effect on a report", param->name);
}

static bool report_recording(Recording *recording, char **words, GError **error)
{
    const Task *task = task_find(recording->session->task);
    if (!task)
        return fail(error, "the recording is of the task '%s', which this Sonde lacks",
                    recording->session->task);
    g_autoptr(Args) args = parse_for(task, words, error);
    if (!args || !output_check(args, error))
        return false;
    mention_idle_options(task, args);
    if (recording->cut_short)
        say(args, LEVEL_WARNING, "the recording was cut short; the report is of what it holds");
    g_autoptr(Report) report = task_report(task, recording, args, output_wants_all(args), error);
    return report && output_write(report, args, (Destination){ recording->folder }, error);
}

int run_report(char **words, GError **error)
{
    g_autoptr(Args) args = parse_for_any_task(words, error);
    if (args && args_given(args, "help")) {
        g_autoptr(GPtrArray) groups = command_params(&input_params, tasks[0]);
        print_help(
            "sonde report -i PATH [OPTIONS]",
            "Report a recording again. It takes the options of the recording's task; these are hotspot's",
            groups, ARGS_OF_REPORT, examples);
        return 0;
    }
    const char *input = args ? input_of(args, error) : NULL;
    g_autoptr(Recording) recording = input ? input_open(input, args, error) : NULL;
    if (recording)
        report_recording(recording, words, error);
    return 0;
}
