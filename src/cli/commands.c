#include "cli/commands.h"

#include "cli/output.h"
#include "tasks/counters/counters.h"
#include "tasks/hotspot.h"

GArray *commands_list(void)
{
    GArray *commands = g_array_new(false, false, sizeof(Command));
    for (const Task *const *task = tasks; *task; task++) {
        Command command = command_of_task(*task);
        g_array_append_val(commands, command);
    }
    Command collect = command_of_task(&counters_task);
    collect.name = "collect";
    collect.summary = "Only record counters, as 'sonde counters --no-report' does";
    collect.implied = "--no-report";
    const Command others[] = { report_command, diff_command,      serve_command,
                               collect,        obfuscate_command, node_command,
                               doctor_command, snapshot_command,  help_command };
    return g_array_append_vals(commands, others, G_N_ELEMENTS(others));
}

const Command *commands_find(const GArray *commands, const char *name)
{
    ARRAY_FOR_EACH(const Command, command, commands)
        if (g_str_equal(command->name, name))
            return command;
    return NULL;
}

GPtrArray *command_params(const Command *command, const Task *task)
{
    GPtrArray *groups = task_params(task, command->kind, command->own);
    for (const ParamGroup *const *group = command->shared; *group; group++)
        g_ptr_array_add(groups, (void *)*group);
    g_ptr_array_add(groups, (void *)&general_params);
    return groups;
}

static Args *parse(const Command *command, const Task *task, char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = command_params(command, task);
    if (command->hidden)
        g_ptr_array_add(groups, (void *)command->hidden);
    return args_parse(groups, command->kind, words, error);
}

// A letter may mean something else to another task, but a name does not.
static bool is_about_a_named_option(const GError *error, char **words)
{
    for (; *words; words++)
        if (g_str_has_prefix(*words, "--") && strncmp(error->message, *words, strcspn(*words, "=")) == 0)
            return true;
    return false;
}

// If none takes the words, one that can say what is wrong with them. A task to which a letter is a flag
// leaves that letter's value over, as if it named a recording.
static const Task *guess_task(const Command *command, char **words)
{
    const Task *best = NULL;
    guint fewest = G_MAXUINT;
    for (const Task *const *task = tasks; *task; task++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Args) args = parse(command, *task, words, &error);
        if (args ? g_strv_length(args_rest(args)) < fewest : !best && is_about_a_named_option(error, words))
            best = *task;
        fewest = args ? MIN(fewest, g_strv_length(args_rest(args))) : fewest;
    }
    return best ? best : &hotspot_task;
}

Args *command_parse(const Command *command, const Task *task, char **words, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Args *args =
        parse(command, task || !command->reads_recordings ? task : guess_task(command, words), words, &cause);
    if (args)
        return args;
    if (task && command->reads_recordings)
        fail_usage(error, "for a recording of %s: %s. See 'sonde report --task %s --help'", task->name,
                   cause->message, task->name);
    else
        fail_usage(error, "%s. See 'sonde help %s'", cause->message, command->name);
    return NULL;
}
