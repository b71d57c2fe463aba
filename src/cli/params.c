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
    Args *args = NULL;
    for (const Task *const *task = tasks; *task && !args; task++)
        args = parse_for(*task, words, NULL);
    return args ? args : parse_for(task_find("hotspot"), words, error);
}

const Task *task_of_recording(const Recording *recording, GError **error)
{
    const Task *task = task_find(recording->session->task);
    if (!task)
        fail(error, "the recording is of the task '%s', which this Sonde lacks", recording->session->task);
    return task;
}
