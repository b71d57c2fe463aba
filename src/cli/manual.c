#include "cli/manual.h"

#include "base/resource.h"

// Left alone, roff would turn these into requests, or into typography that a shell does not read.
static void append_text(GString *page, const char *text)
{
    static const char *const escapes[128] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha",
    };
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character >= G_N_ELEMENTS(escapes))
            g_string_append_printf(page, "\\[u%04X]", character);
        else if (escapes[character])
            g_string_append(page, escapes[character]);
        else if (character == '.' && g_str_has_suffix(page->str, "\n"))
            g_string_append(page, "\\&.");
        else
            g_string_append_c(page, *at);
    }
}

static void append_marked(GString *page, const char *before, const char *text, const char *after)
{
    g_string_append(page, before);
    append_text(page, text);
    g_string_append(page, after);
}

// It has no date, so that a build can be repeated.
static GString *start_page(const char *name, const char *summary, const char *usage)
{
    GString *page = g_string_new(NULL);
    g_autofree char *title = g_ascii_strup(name, -1);
    append_marked(page, ".TH ", title, " 1 \"\" \"Sonde " SONDE_VERSION "\" \"Sonde Manual\"\n.nh\n.ad l\n");
    append_marked(page, ".SH NAME\n", name, " \\- ");
    append_marked(page, "", summary, "\n");
    append_marked(page, ".SH SYNOPSIS\n\\fB", usage, "\\fR\n");
    return page;
}

static void append_option(GString *page, const HelpOption *option)
{
    g_string_append(page, ".TP\n");
    if (option->letter)
        append_marked(page, "\\fB\\-", (char[]){ option->letter, 0 }, "\\fR, ");
    append_marked(page, "\\fB\\-\\-", option->param->name, "\\fR");
    if (option->param->placeholder)
        append_marked(page, " \\fI", option->param->placeholder, "\\fR");
    g_autofree char *text = help_describe(option->param);
    append_marked(page, "\n", text, ".\n");
}

char *manual_of_command(const Command *command)
{
    g_autofree char *name = g_strconcat("sonde-", command->name, NULL),
                    *usage = g_strjoin(" ", "sonde", command->name, command->usage, NULL);
    GString *page = start_page(name, command->summary, usage);
    append_marked(page, ".SH DESCRIPTION\n", command->description ? command->description : command->summary,
                  ".\n.SH OPTIONS\n");
    g_autoptr(GArray) options = help_options(command, NULL);
    const char *heading = NULL;
    ARRAY_FOR_EACH(const HelpOption, option, options) {
        if (option->heading != heading)
            append_marked(page, ".SS ", heading = option->heading, "\n");
        append_option(page, option);
    }
    if (command->examples)
        append_marked(page, ".SH EXAMPLES\n.nf\n", command->examples, ".fi\n");
    g_string_append(page, ".SH SEE ALSO\n.BR sonde (1)\n");
    return g_string_free(page, false);
}

char *manual_of_sonde(const GArray *commands)
{
    GString *page =
        start_page("sonde", "Find where a program or a machine loses time", "sonde COMMAND [OPTIONS]");
    const char *prose = resource_find("cli/manual.man")->text,
               *after_commands = strstr(prose, ".SH EXIT STATUS");
    g_string_append_len(page, prose, after_commands - prose);
    ARRAY_FOR_EACH(const Command, command, commands) {
        append_marked(page, ".TP\n.BR sonde\\-", command->name, " (1)\n");
        append_marked(page, "", command->summary, ".\n");
    }
    return g_string_free(g_string_append(page, after_commands), false);
}
