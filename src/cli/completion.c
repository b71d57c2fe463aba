#include "cli/completion.h"

#include "base/resource.h"

typedef enum { VALUE_NONE, VALUE_CHOICE, VALUE_FOLDER, VALUE_FILE, VALUE_OTHER } Value;

static Value value_of(const Param *param)
{
    if (param->type == PARAM_FLAG)
        return VALUE_NONE;
    if (param->type == PARAM_CHOICE)
        return VALUE_CHOICE;
    if (g_str_equal(param->placeholder, "DIR"))
        return VALUE_FOLDER;
    bool is_file = g_str_equal(param->placeholder, "FILE") || g_str_equal(param->placeholder, "PATH");
    return is_file ? VALUE_FILE : VALUE_OTHER;
}

static char *choices_of(const Param *param)
{
    return g_strdelimit(g_strdup(param->placeholder), "|", ' ');
}

// Of char *, with their dashes.
static GPtrArray *spellings_of(const HelpOption *option)
{
    GPtrArray *spellings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(spellings, g_strconcat("--", option->param->name, NULL));
    if (option->param->alias)
        g_ptr_array_add(spellings, g_strconcat("--", option->param->alias, NULL));
    if (option->letter)
        g_ptr_array_add(spellings, g_strdup_printf("-%c", option->letter));
    return spellings;
}

// What follows the options: a program with its arguments, another of Sonde's commands, or files.
typedef enum { REST_PROGRAM, REST_COMMAND, REST_FILES } Rest;

static Rest rest_of(const Topic *topic)
{
    if (g_str_equal(topic->name, "help"))
        return REST_COMMAND;
    return topic->help->kind == ARGS_OF_RECORDING ? REST_PROGRAM : REST_FILES;
}

static void append_for_bash(GString *script, const HelpOption *option)
{
    static const char *const actions[] = {
        [VALUE_NONE] = "", [VALUE_FOLDER] = "/folder", [VALUE_FILE] = "/file", [VALUE_OTHER] = "/other"
    };
    Value value = value_of(option->param);
    g_autofree char *action = value == VALUE_CHOICE ? choices_of(option->param) : g_strdup(actions[value]),
                    *quoted = g_shell_quote(action);
    g_autoptr(GPtrArray) spellings = spellings_of(option);
    POINTERS_FOR_EACH(const char, spelling, spellings) {
        g_string_append_printf(script, "        ['%s']=%s\n", spelling, quoted);
    }
}

char *completion_for_bash(const GArray *topics)
{
    static const char *const rests[] = {
        [REST_PROGRAM] = "/program", [REST_COMMAND] = "/command", [REST_FILES] = "/file"
    };
    GString *script = g_string_new(resource_find("cli/completion.bash")->text);
    g_string_append(script, "\n_sonde_commands='");
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        g_string_append_printf(script, "%s ", topic->name);
    }
    g_string_append(script, "'\n\n_sonde_describe() {\n    case $1 in\n");
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        g_string_append_printf(script, "    %s) rest=%s options=(\n", topic->name, rests[rest_of(topic)]);
        ARRAY_FOR_EACH(const HelpOption, option, topic->help->options) {
            append_for_bash(script, option);
        }
        g_string_append(script, "    ) ;;\n");
    }
    return g_string_free(g_string_append(script, "    esac\n}\n"), false);
}

// For a specification of zsh's _arguments.
static char *escape_for_zsh(const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (; *text; text++)
        g_string_append_printf(escaped, strchr("[]:\\$`", *text) ? "\\%c" : "%c", *text);
    return g_string_free(escaped, false);
}

static char *value_for_zsh(const Param *param)
{
    static const char *const actions[] = {
        [VALUE_FOLDER] = "_files -/", [VALUE_FILE] = "_files", [VALUE_OTHER] = " "
    };
    Value value = value_of(param);
    if (value == VALUE_NONE)
        return g_strdup("");
    g_autofree char *choices = choices_of(param), *name = escape_for_zsh(param->placeholder);
    return value == VALUE_CHOICE ? g_strdup_printf(":%s:(%s)", param->name, choices)
                                 : g_strdup_printf(":%s:%s", name, actions[value]);
}

static void append_for_zsh(GString *script, const HelpOption *option)
{
    const Param *param = option->param;
    bool repeats = param->type == PARAM_TEXT_LIST || param->type == PARAM_NUMBERS;
    g_autofree char *text = escape_for_zsh(param->help), *value = value_for_zsh(param);
    g_autoptr(GPtrArray) spellings = spellings_of(option);
    POINTERS_FOR_EACH(const char, spelling, spellings) {
        const char *joint = spelling[1] == '-' ? "=" : "+";
        g_autofree char *specification = g_strdup_printf("%s%s%s[%s]%s", repeats ? "*" : "", spelling,
                                                         *value ? joint : "", text, value),
                        *quoted = g_shell_quote(specification);
        g_string_append_printf(script, "    %s\n", quoted);
    }
}

char *completion_for_zsh(const GArray *topics)
{
    static const char *const rests[] = {
        [REST_PROGRAM] = "'(-):program:_command_names -e' '*::argument:_normal'",
        [REST_COMMAND] = "':command:_sonde_command'",
        [REST_FILES] = "'*:file:_files'",
    };
    GString *script = g_string_new("#compdef sonde\n\nlocal -a sonde_commands=(\n");
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        g_autofree char *quoted = g_shell_quote(topic->summary);
        g_string_append_printf(script, "    %s:%s\n", topic->name, quoted);
    }
    g_string_append(script, ")\n");
    ARRAY_FOR_EACH(const Topic, topic, topics) {
        g_autofree char *name = g_strdelimit(g_strdup(topic->name), "-", '_');
        g_string_append_printf(script, "\nlocal -a sonde_options_%s=(\n", name);
        ARRAY_FOR_EACH(const HelpOption, option, topic->help->options) {
            append_for_zsh(script, option);
        }
        g_string_append_printf(script, "    %s\n)\n", rests[rest_of(topic)]);
    }
    return g_string_free(g_string_append(script, resource_find("cli/completion.zsh")->text), false);
}
