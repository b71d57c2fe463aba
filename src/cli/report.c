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
    { "input", 'i', PARAM_TEXT, "PATH", "A recording (its folder, .ses or .tar), a perf.data, or the output of perf stat -x; - is standard input",
      .alias = "input-file" },
    { "task", 0, PARAM_TEXT, "NAME", "Report it as this task: one that a 'sonde run' holds, or what to make of perf's files" },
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

static bool report_recording(Recording *recording, const char *input, const Request *request, GError **error)
{
    const Task *task = input_task(recording, request->args, error);
    g_autoptr(Args) args = task ? command_parse(&report_command, task, request->words, error) : NULL;
    if (!args || !output_check(args, error))
        return false;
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
static Args *parse_before_opening(const Request *request, GError **error)
{
    const char *input = input_of(request->args, NULL);
    const char *name = args_given(request->args, "task") ? args_text(request->args, "task")
                       : input && input_is_text(input)   ? "counters"
                                                         : "";
    return command_parse(&report_command, task_find(name), request->words, error);
}

static int run_report(const Request *request, GError **error)
{
    g_autoptr(Args) args = parse_before_opening(request, error);
    const char *input = args && output_check(args, error) ? input_of(args, error) : NULL;
    g_autoptr(Recording) recording =
        input && share_check(args, input, error) ? input_open(input, args, error) : NULL;
    g_autoptr(Recording) chosen = recording ? choose_part(recording, args, error) : NULL;
    if (chosen)
        report_recording(chosen, input, request, error);
    return 0;
}

const Command report_command = {
    .name = "report",
    .summary = "Report a recording again, whole or in part",
    .description = "Report a recording again. It takes the options of the recording's task, and\n"
                   "'sonde report --task NAME --help' shows only those",
    .usage = "-i PATH [OPTIONS]",
    .examples = examples,
    .kind = ARGS_OF_REPORT,
    .reads_recordings = true,
    .lists_tasks_options = true,
    .own = &input_params,
    .shared = { &output_params, &share_params },
    .run = run_report,
};
