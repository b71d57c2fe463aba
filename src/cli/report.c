// `sonde report`.
#include "cli/commands.h"
#include "cli/export.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/share.h"
#include "cli/task_files.h"
#include "cli/terminal.h"
#include "recording/parts.h"
#include "recording/redact.h"

// clang-format off
static const ParamGroup input_params = { "Input", (const Param[]){
    { "input", 'i', PARAM_TEXT, "PATH", "A recording (its folder, .ses or .tar), a perf.data, or the output of perf stat -x; - is standard input" },
    { "input-file", 0, PARAM_TEXT, "PATH", "The same" },
    { "task", 0, PARAM_TEXT, "NAME", "What to make of perf's files. By default hotspot, or counters of perf stat's output" },
    { "output", 'o', PARAM_TEXT, "DIR", "Keep a perf.data or a package as a recording, in this folder. NAME.tar names a package" },
    { "part", 0, PARAM_TEXT, "NAME", "Of a recording of several nodes or ranks, report only this one" },
    { 0 },
} };
// clang-format on

static const char examples[] =
    "  sonde report -i REC --function parse   callers, callees, source and assembly\n"
    "  sonde report -i REC --from 2 --to 5    a part of its time\n"
    "  sonde report -i perf.data              what perf recorded\n"
    "  sonde report -i REC --format html --output-file report.html\n";

static Args *parse_for(const Task *task, char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = command_params(&input_params, task, ARGS_OF_REPORT);
    return args_parse(groups, ARGS_OF_REPORT, words, error);
}

static const char *input_of(const Args *args, GError **error)
{
    char **rest = args_rest(args);
    if (args_given(args, "input") + args_given(args, "input-file") + g_strv_length(rest) == 1)
        return *rest ? *rest : args_text(args, args_given(args, "input") ? "input" : "input-file");
    fail_usage(error, "name one recording, as in: sonde report -i PATH");
    return NULL;
}

// An import can take long, and a pipe can be read only once.
static bool check_options(const Args *args, GError **error)
{
    const char *task = args_text(args, "task");
    if (task && !task_find(task))
        return fail_usage(error, "there is no task '%s'; 'sonde help' lists them", task);
    return output_check(args, error);
}

static void mention_idle_options(const Task *task, const Args *args)
{
    for (const ParamGroup *const *group = task->groups; *group; group++)
        for (const Param *param = (*group)->params; param->name; param++)
            if (param->only_recording && args_given(args, param->name))
                say(args, LEVEL_WARNING, "--%s has no effect on a report", param->name);
}

static bool report_recording(Recording *recording, const char *input, const char *asked, char **words,
                             GError **error)
{
    const Task *task = asked ? task_find(asked) : task_of_recording(recording, error);
    g_autoptr(Args) args = task ? parse_for(task, words, error) : NULL;
    if (!args || !output_check(args, error))
        return false;
    if (asked && !task_is_held(task, recording))
        return fail_usage(error, "the recording is of the task %s, and not of %s", recording->session->task,
                          asked);
    if (args_given(args, "output") && !recording->session->is_imported && !share_wants_package(args) &&
        !tar_is_archive(input))
        say(args, LEVEL_WARNING,
            "--output has no effect on a recording; --output-file names the report's file");
    mention_idle_options(task, args);
    if (recording->is_in_progress)
        say(args, LEVEL_WARNING, "still recording; the report is of what there is so far");
    else if (recording->cut_short || g_str_equal(recording->session->end_cause, "cut short"))
        say(args, LEVEL_WARNING, "the recording was cut short; the report is of what it holds");
    if (!share_recording(recording, args, input, error))
        return false;
    g_autoptr(Report) report = task_report(task, recording, args, output_wants_all(args), error);
    return report && output_write(report, args, (Destination){ recording->folder }, error) &&
           task_files_write(task, recording, args, error) && export_session(task, recording, args, error);
}

static Recording *choose_part(Recording *recording, const Args *args, GError **error)
{
    const char *name = args_text(args, "part");
    if (!name)
        return recording_ref(recording);
    const Part *part = recording_has_parts(recording) ? recording_find_part(recording, name) : NULL;
    if (!part) {
        fail_usage(error, "the recording has no node or rank '%s'", name);
        return NULL;
    }
    guint index = part->index;
    if (args_given(args, "redact"))
        recording_redact(recording);
    return recording_open_part(recording, index, error);
}

// A letter means what the task makes it mean, and an import must know that before it starts.
static Args *parse_before_opening(char **words, GError **error)
{
    g_autoptr(Args) args = parse_for_any_task(parse_for, words, error);
    const char *input = args ? input_of(args, NULL) : NULL;
    const char *name = args && args_given(args, "task") ? args_text(args, "task")
                       : input && input_is_text(input)  ? "counters"
                                                        : "";
    return task_find(name) ? parse_for(task_find(name), words, error) : g_steal_pointer(&args);
}

// `task` may be NULL.
static Help *help_for(const Task *task)
{
    g_autoptr(GPtrArray) groups =
        command_params(&input_params, task ? task : task_find("hotspot"), ARGS_OF_REPORT);
    return help_new("sonde report -i PATH [OPTIONS]",
                    "Report a recording again. It takes the options of the recording's task; these are "
                    "hotspot's, or those of --task",
                    groups, ARGS_OF_REPORT, examples);
}

Help *help_of_report(void)
{
    return help_for(NULL);
}

int run_report(char **words, GError **error)
{
    g_autoptr(Args) args = parse_before_opening(words, error);
    if (args && (args_given(args, "help") || args_given(args, "help-all")))
        return help_show(help_for(args_given(args, "task") ? task_find(args_text(args, "task")) : NULL));
    const char *input = args && check_options(args, error) ? input_of(args, error) : NULL;
    g_autoptr(Recording) recording =
        input && share_check(args, input, error) ? input_open(input, args, error) : NULL;
    g_autoptr(Recording) chosen = recording ? choose_part(recording, args, error) : NULL;
    if (chosen)
        report_recording(chosen, input, args_text(args, "task"), words, error);
    return 0;
}
