// Which options a command has.
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/share.h"

GPtrArray *command_params(const ParamGroup *own, const Task *task, ArgsKind kind)
{
    GPtrArray *groups = g_ptr_array_new();
    if (task && task->vendor_params[kind])
        g_ptr_array_add(groups, (void *)task->vendor_params[kind]);
    if (own)
        g_ptr_array_add(groups, (void *)own);
    for (size_t i = 0; task && task->groups[i]; i++)
        g_ptr_array_add(groups, (void *)task->groups[i]);
    g_ptr_array_add(groups, (void *)&output_params);
    if (task)
        g_ptr_array_add(groups, (void *)&share_params);
    g_ptr_array_add(groups, (void *)&general_params);
    return groups;
}

Args *parse_for_any_task(Args *(*parse_for)(const Task *, char **words, GError **), char **words,
                         GError **error)
{
    // A task to which a letter is a flag leaves that letter's value over, as if it named a recording.
    const Task *best = task_find("hotspot");
    guint fewest = G_MAXUINT;
    for (const Task *const *task = tasks; *task; task++) {
        g_autoptr(Args) args = parse_for(*task, words, NULL);
        if (args && g_strv_length(args_rest(args)) < fewest) {
            fewest = g_strv_length(args_rest(args));
            best = *task;
        }
    }
    return parse_for(best, words, error);
}

const Task *task_of_recording(const Recording *recording, GError **error)
{
    const Task *task = task_find(recording->session->task);
    if (!task)
        fail(error, "the recording is of the task '%s', which this Sonde lacks", recording->session->task);
    return task;
}
