#include "cli/help.h"

#include "cli/completion.h"
#include "cli/manual.h"

enum { SUMMARY_COLUMN = 13, HELP_COLUMN = 30, HELP_WIDTH = 80 };

// clang-format off
static const ParamGroup help_params = { "Files", (const Param[]){
    { "save", 0, PARAM_TEXT, "DIR", "Write the manual pages, and completion for bash and zsh, into this folder" },
    { 0 },
} };
// clang-format on

// As args_parse() has it, an earlier option keeps its name and its letter from a later one.
static GArray *options_for(const Command *command, const Task *task)
{
    GArray *options = g_array_new(false, false, sizeof(HelpOption));
    g_autoptr(GPtrArray) groups = command_params(command, task);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_taken[UCHAR_MAX + 1] = { 0 };
    POINTERS_FOR_EACH(const ParamGroup, group, groups) {
        for (const Param *param = group->params; param->name; param++) {
            if (!g_hash_table_add(names, (void *)param->name))
                continue;
            HelpOption option = { g_intern_string(group->title), param };
            if (!is_taken[(guchar)param->letter])
                option.letter = param->letter;
            is_taken[(guchar)param->letter] = true;
            if (command->kind == ARGS_OF_RECORDING || !param->only_recording)
                g_array_append_val(options, option);
        }
    }
    return options;
}

static bool has_option(const GArray *options, const Param *param)
{
    ARRAY_FOR_EACH(const HelpOption, option, options)
        if (option->param == param)
            return true;
    return false;
}

// `by_task` has the options of each of `tasks`.
static const char *heading_of_takers(const GPtrArray *by_task, const Param *param)
{
    g_autoptr(GString) heading = g_string_new("For a recording of");
    guint count = 0;
    for (guint i = 0; i < by_task->len; i++)
        if (has_option(by_task->pdata[i], param))
            g_string_append_printf(heading, "%s %s", count++ ? "," : "", tasks[i]->name);
    return g_intern_string(2 * count > by_task->len ? "For most recordings" : heading->str);
}

static void add_under_heading(GArray *options, HelpOption option)
{
    guint place = options->len;
    while (place && g_array_index(options, HelpOption, place - 1).heading != option.heading)
        place--;
    g_array_insert_val(options, place ? place : options->len, option);
}

GArray *help_options(const Command *command, const Task *task)
{
    if (!command->lists_tasks_options || task)
        return options_for(command, command->lists_tasks_options ? task : command->task);
    g_autoptr(GPtrArray) by_task = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (const Task *const *each = tasks; *each; each++)
        g_ptr_array_add(by_task, options_for(command, *each));
    GArray *options = options_for(command, NULL);
    POINTERS_FOR_EACH(const GArray, theirs, by_task)
        ARRAY_FOR_EACH(const HelpOption, option, theirs)
            if (!has_option(options, option->param))
                add_under_heading(options, (HelpOption){ heading_of_takers(by_task, option->param),
                                                         option->param, option->letter });
    return options;
}

char *help_describe(const Param *param)
{
    GString *text = g_string_new(param->help);
    if (param->fallback)
        g_string_append_printf(text, " (default: %s)", param->fallback);
    if (param->alias)
        g_string_append_printf(text, " (also --%s)", param->alias);
    return g_string_free(text, false);
}

static void print_entry(const char *name, const char *text, int text_column)
{
    int column = printf("  %s", name);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (word == words ? column + 2 > text_column : column + 1 + (int)strlen(*word) > HELP_WIDTH)
            column = printf("\n") - 1;
        column += printf("%*s%s", MAX(text_column - column, 1), "", *word);
    }
    printf("\n");
}

static void print_option(const HelpOption *option)
{
    const Param *param = option->param;
    g_autoptr(GString) name = g_string_new("    ");
    if (option->letter)
        g_string_printf(name, "-%c, ", option->letter);
    g_string_append_printf(name, "--%s%s%s", param->name, param->placeholder ? " " : "",
                           param->placeholder ? param->placeholder : "");
    g_autofree char *text = help_describe(param);
    print_entry(name->str, text, HELP_COLUMN);
}

void help_show(const Command *command, const Task *task)
{
    printf("Usage: sonde %s %s\n\n%s.\n", command->name, command->usage,
           command->description ? command->description : command->summary);
    if (command->examples)
        printf("\n%s", command->examples);
    g_autoptr(GArray) options = help_options(command, task);
    const char *heading = NULL;
    ARRAY_FOR_EACH(const HelpOption, option, options) {
        if (option->heading != heading)
            printf("\n%s:\n", heading = option->heading);
        print_option(option);
    }
}

void help_show_commands(void)
{
    printf("Usage: sonde COMMAND [OPTIONS]\n\nSonde finds where a program or a machine loses time.\n\n");
    g_autoptr(GArray) commands = commands_list();
    ARRAY_FOR_EACH(const Command, command, commands)
        print_entry(command->name, command->summary, SUMMARY_COLUMN);
    printf("\nStart with: sonde run ./app\nFor a command's options: sonde help COMMAND\n");
}

// Frees `text`.
static bool save_file(const char *folder, const char *name, char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *parent = g_path_get_dirname(path),
                    *owned = text;
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return fail_errno(error, "cannot make the folder %s", parent);
    return g_file_set_contents(path, owned, -1, error);
}

static bool save_all(const GArray *commands, const char *folder, GError **error)
{
    ARRAY_FOR_EACH(const Command, command, commands) {
        g_autofree char *name = g_strdup_printf("man1/sonde-%s.1", command->name);
        if (!save_file(folder, name, manual_of_command(command), error))
            return false;
    }
    return save_file(folder, "man1/sonde.1", manual_of_sonde(commands), error) &&
           save_file(folder, "sonde.bash", completion_for_bash(commands), error) &&
           save_file(folder, "_sonde", completion_for_zsh(commands), error);
}

static int run_help(const Request *request, GError **error)
{
    g_autoptr(GArray) commands = commands_list();
    if (args_given(request->args, "save"))
        return !save_all(commands, args_text(request->args, "save"), error);

    char **rest = args_rest(request->args);
    const char *name = rest[g_strcmp0(*rest, "tuner") == 0];
    const Command *command = name ? commands_find(commands, name) : NULL;
    if (name && !command)
        return fail_usage(error, "there is no command '%s'; 'sonde help' lists them", name);
    if (command)
        help_show(command, NULL);
    else
        help_show_commands();
    return 0;
}

const Command help_command = {
    .name = "help",
    .summary = "List the commands, or show the options of one",
    .usage = "[COMMAND]",
    .kind = ARGS_OF_RECORDING,
    .own = &help_params,
    .run = run_help,
};
