#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/manual.h"
#include "cli/output.h"

#include <string.h>

enum { SUMMARY_COLUMN = 13, HELP_COLUMN = 30, HELP_WIDTH = 80 };

// clang-format off
static const ParamGroup help_params = { "Files", (const Param[]){
    { "save", 0, PARAM_TEXT, "DIR", "Write the manual pages, and completion for bash and zsh, into this folder" },
    { 0 },
} };
// clang-format on

Help *help_new(const char *usage, const char *summary, const GPtrArray *groups, ArgsKind kind,
               const char *examples)
{
    Help *help = g_new(Help, 1);
    *help = (Help){ g_strdup(usage), summary, g_array_new(false, false, sizeof(HelpOption)), kind, examples };
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_taken[UCHAR_MAX + 1] = { 0 };
    POINTERS_FOR_EACH(const ParamGroup, group, groups) {
        for (const Param *param = group->params; param->name; param++) {
            if (!g_hash_table_add(names, (void *)param->name) ||
                (kind == ARGS_OF_REPORT && param->only_recording))
                continue;
            HelpOption option = { group, param };
            if (!is_taken[(guchar)param->letter])
                option.letter = param->letter;
            is_taken[(guchar)param->letter] = true;
            g_array_append_val(help->options, option);
        }
    }
    return help;
}

void help_free(Help *help)
{
    g_free(help->usage);
    g_array_unref(help->options);
    g_free(help);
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

int help_show(Help *help)
{
    printf("Usage: %s\n\n%s.\n", help->usage, help->summary);
    if (help->examples)
        printf("\n%s", help->examples);
    const ParamGroup *group = NULL;
    ARRAY_FOR_EACH(const HelpOption, option, help->options) {
        if (option->group != group)
            printf("\n%s:\n", option->group->title);
        group = option->group;
        print_option(option);
    }
    help_free(help);
    return 0;
}

static GPtrArray *params_of_help(void)
{
    GPtrArray *groups = g_ptr_array_new();
    g_ptr_array_add(groups, (void *)&help_params);
    g_ptr_array_add(groups, (void *)&general_params);
    return groups;
}

Help *help_of_help(void)
{
    g_autoptr(GPtrArray) groups = params_of_help();
    return help_new("sonde help [COMMAND]", "List the commands, or show the options of one", groups,
                    ARGS_OF_REPORT, NULL);
}

static void topic_clear(void *topic)
{
    g_clear_pointer(&((Topic *)topic)->help, help_free);
}

static GArray *list_topics(void)
{
    GArray *topics = g_array_new(false, false, sizeof(Topic));
    g_array_set_clear_func(topics, topic_clear);
    for (const Task *const *task = tasks; *task; task++)
        g_array_append_vals(topics, &(Topic){ (*task)->name, (*task)->summary, help_of_task(*task) }, 1);
    for (const Command *command = commands; command->name; command++)
        g_array_append_vals(topics, &(Topic){ command->name, command->summary, command->help() }, 1);
    return topics;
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

static bool save_all(const GArray *topics, const char *folder, GError **error)
{
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        g_autofree char *name = g_strdup_printf("man1/sonde-%s.1", topic->name);
        if (!save_file(folder, name, manual_of_topic(topic), error))
            return false;
    }
    return save_file(folder, "man1/sonde.1", manual_of_sonde(topics), error) &&
           save_file(folder, "sonde.bash", completion_for_bash(topics), error) &&
           save_file(folder, "_sonde", completion_for_zsh(topics), error);
}

int run_help(char **words, GError **error)
{
    g_autoptr(GPtrArray) groups = params_of_help();
    g_autoptr(Args) args = args_parse(groups, ARGS_OF_RECORDING, words, error);
    if (!args)
        return 0;
    g_autoptr(GArray) topics = list_topics();
    if (args_given(args, "save"))
        return !save_all(topics, args_text(args, "save"), error);

    char **rest = args_rest(args);
    const char *name = rest[g_strcmp0(*rest, "tuner") == 0];
    ARRAY_FOR_EACH(Topic, topic, topics) {
        if (g_strcmp0(topic->name, name) == 0)
            return help_show(g_steal_pointer(&topic->help));
    }
    if (name)
        return fail_usage(error, "there is no command '%s'; 'sonde help' lists them", name);

    printf("Usage: sonde COMMAND [OPTIONS]\n\nSonde finds where a program or a machine loses time.\n\n");
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        print_entry(topic->name, topic->summary, SUMMARY_COLUMN);
    }
    printf("\nStart with: sonde run ./app\n");
    return 0;
}

int print_version(void)
{
    return printf("sonde " SONDE_VERSION "\n") < 0;
}
