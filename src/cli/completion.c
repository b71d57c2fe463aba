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

// One way to write an option.
typedef struct {
    char *spelling; // with its dashes
    const Param *param;
    GString *choices; // with spaces between them
} Offer;

static void offer_clear(void *pointer)
{
    Offer *offer = pointer;
    g_free(offer->spelling);
    g_string_free(offer->choices, true);
}

// Takes `spelling`. Where several tasks have it, it is the first one's option, with the choices of all.
static void add_offer(GArray *offers, char *spelling, const Param *param)
{
    guint index = 0;
    while (index < offers->len && !g_str_equal(g_array_index(offers, Offer, index).spelling, spelling))
        index++;
    if (index == offers->len)
        g_array_append_vals(offers, &(Offer){ spelling, param, g_string_new(NULL) }, 1);
    else
        g_free(spelling);
    GString *known = g_array_index(offers, Offer, index).choices;
    g_auto(GStrv) choices = g_strsplit(param->type == PARAM_CHOICE ? param->placeholder : "", "|", -1),
                  had = g_strsplit(known->str, " ", -1);
    for (char **choice = choices; *choice; choice++)
        if (!g_strv_contains((const char *const *)had, *choice))
            g_string_append_printf(known, "%s%s", known->len ? " " : "", *choice);
}

// Of Offer.
static GArray *offers_of(const Command *command)
{
    GArray *offers = g_array_new(false, false, sizeof(Offer));
    g_array_set_clear_func(offers, offer_clear);
    g_autoptr(GArray) options = help_options(command, NULL);
    ARRAY_FOR_EACH(const HelpOption, option, options) {
        const Param *param = option->param;
        add_offer(offers, g_strconcat("--", param->name, NULL), param);
        if (param->alias)
            add_offer(offers, g_strconcat("--", param->alias, NULL), param);
        if (option->letter)
            add_offer(offers, g_strdup_printf("-%c", option->letter), param);
    }
    return offers;
}

// What follows the options: a program with its arguments, another of Sonde's commands, or files.
typedef enum { REST_PROGRAM, REST_COMMAND, REST_FILES } Rest;

static Rest rest_of(const Command *command)
{
    if (g_str_equal(command->name, help_command.name))
        return REST_COMMAND;
    return command->kind == ARGS_OF_RECORDING ? REST_PROGRAM : REST_FILES;
}

static void append_for_bash(GString *script, const Offer *offer)
{
    static const char *const actions[] = {
        [VALUE_NONE] = "", [VALUE_FOLDER] = "/folder", [VALUE_FILE] = "/file", [VALUE_OTHER] = "/other"
    };
    Value value = value_of(offer->param);
    g_autofree char *quoted = g_shell_quote(value == VALUE_CHOICE ? offer->choices->str : actions[value]);
    g_string_append_printf(script, "        ['%s']=%s\n", offer->spelling, quoted);
}

char *completion_for_bash(const GArray *commands)
{
    static const char *const rests[] = {
        [REST_PROGRAM] = "/program", [REST_COMMAND] = "/command", [REST_FILES] = "/file"
    };
    GString *script = g_string_new(resource_find("cli/completion.bash")->text);
    g_string_append(script, "\n_sonde_commands='");
    ARRAY_FOR_EACH(const Command, command, commands) {
        g_string_append_printf(script, "%s ", command->name);
    }
    g_string_append(script, "'\n\n_sonde_describe() {\n    case $1 in\n");
    ARRAY_FOR_EACH(const Command, command, commands) {
        g_string_append_printf(script, "    %s) rest=%s options=(\n", command->name, rests[rest_of(command)]);
        g_autoptr(GArray) offers = offers_of(command);
        ARRAY_FOR_EACH(const Offer, offer, offers)
            append_for_bash(script, offer);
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

static char *value_for_zsh(const Offer *offer)
{
    static const char *const actions[] = {
        [VALUE_FOLDER] = "_files -/", [VALUE_FILE] = "_files", [VALUE_OTHER] = " "
    };
    const Param *param = offer->param;
    Value value = value_of(param);
    if (value == VALUE_NONE)
        return g_strdup("");
    g_autofree char *name = escape_for_zsh(param->placeholder);
    return value == VALUE_CHOICE ? g_strdup_printf(":%s:(%s)", param->name, offer->choices->str)
                                 : g_strdup_printf(":%s:%s", name, actions[value]);
}

static void append_for_zsh(GString *script, const Offer *offer)
{
    const Param *param = offer->param;
    bool repeats = param->type == PARAM_TEXT_LIST || param->type == PARAM_NUMBERS;
    g_autofree char *text = escape_for_zsh(param->help), *value = value_for_zsh(offer);
    const char *joint = offer->spelling[1] == '-' ? "=" : "+";
    g_autofree char *specification = g_strdup_printf("%s%s%s[%s]%s", repeats ? "*" : "", offer->spelling,
                                                     *value ? joint : "", text, value),
                    *quoted = g_shell_quote(specification);
    g_string_append_printf(script, "    %s\n", quoted);
}

char *completion_for_zsh(const GArray *commands)
{
    static const char *const rests[] = {
        [REST_PROGRAM] = "'(-):program:_command_names -e' '*::argument:_normal'",
        [REST_COMMAND] = "':command:_sonde_command'",
        [REST_FILES] = "'*:file:_files'",
    };
    GString *script = g_string_new("#compdef sonde\n\nlocal -a sonde_commands=(\n");
    ARRAY_FOR_EACH(const Command, command, commands) {
        g_autofree char *quoted = g_shell_quote(command->summary);
        g_string_append_printf(script, "    %s:%s\n", command->name, quoted);
    }
    g_string_append(script, ")\n");
    ARRAY_FOR_EACH(const Command, command, commands) {
        g_autofree char *name = g_strdelimit(g_strdup(command->name), "-", '_');
        g_string_append_printf(script, "\nlocal -a sonde_options_%s=(\n", name);
        g_autoptr(GArray) offers = offers_of(command);
        ARRAY_FOR_EACH(const Offer, offer, offers)
            append_for_zsh(script, offer);
        g_string_append_printf(script, "    %s\n)\n", rests[rest_of(command)]);
    }
    return g_string_free(g_string_append(script, resource_find("cli/completion.zsh")->text), false);
}
