#include "cli/commands.h"

#include <string.h>

enum { HELP_COLUMN = 30, HELP_WIDTH = 80 };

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

// `taken` holds the letters that earlier options have.
static void print_param(const Param *param, GString *taken)
{
    g_autoptr(GString) name = g_string_new("    ");
    if (param->letter && !strchr(taken->str, param->letter)) {
        g_string_printf(name, "-%c, ", param->letter);
        g_string_append_c(taken, param->letter);
    }
    g_string_append_printf(name, "--%s%s%s", param->name, param->placeholder ? " " : "",
                           param->placeholder ? param->placeholder : "");
    g_autoptr(GString) text = g_string_new(param->help);
    if (param->fallback)
        g_string_append_printf(text, " (default: %s)", param->fallback);
    if (param->alias)
        g_string_append_printf(text, " (also --%s)", param->alias);
    print_entry(name->str, text->str, HELP_COLUMN);
}

void print_help(const char *usage, const char *summary, const GPtrArray *groups, ArgsKind kind,
                const char *examples)
{
    printf("Usage: %s\n\n%s.\n", usage, summary);
    if (examples)
        printf("\n%s", examples);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) taken = g_string_new(NULL);
    POINTERS_FOR_EACH(const ParamGroup, group, groups) {
        printf("\n%s:\n", group->title);
        for (const Param *param = group->params; param->name; param++)
            if (g_hash_table_add(names, (void *)param->name) &&
                (kind == ARGS_OF_RECORDING || !param->only_recording))
                print_param(param, taken);
    }
}

int run_help(char **words, GError **error)
{
    enum { SUMMARY_COLUMN = 13 };
    words += g_strcmp0(*words, "tuner") == 0;
    char *asking[] = { "--help", NULL };
    if (*words && task_find(*words))
        return run_task(task_find(*words), asking, NULL, error);
    for (const Command *command = commands; *words && command->name; command++)
        if (g_str_equal(command->name, *words) && command->run != run_help)
            return command->run(asking, error);
    if (*words && **words != '-' && !g_str_equal(*words, "help"))
        return fail_usage(error, "there is no command '%s'; 'sonde help' lists them", *words);

    printf("Usage: sonde COMMAND [OPTIONS]\n\nSonde finds where a program or a machine loses time.\n\n");
    for (const Task *const *task = tasks; *task; task++)
        print_entry((*task)->name, (*task)->summary, SUMMARY_COLUMN);
    for (const Command *command = commands; command->name; command++)
        print_entry(command->name, command->summary, SUMMARY_COLUMN);
    printf("\nStart with: sonde run ./app\n");
    return 0;
}

int print_version(void)
{
    return printf("sonde " SONDE_VERSION "\n") < 0;
}
