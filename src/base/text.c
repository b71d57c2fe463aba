#include "base/text.h"

#include <stdbool.h>
#include <string.h>

// Besides control codes: the marks that reorder text or break lines.
static bool acts_on_terminal(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

char *text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_sized_new(strlen(valid));
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (acts_on_terminal(character))
            g_string_append_printf(printable, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, false);
}

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);
    if (g_unichar_iszerowidth(character))
        return 0;
    return g_unichar_iswide(character) ? 2 : 1;
}

int text_width(const char *text)
{
    int width = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        width += character_width(at);
    return width;
}

char *text_head(const char *text, int width)
{
    const char *end = text;
    for (; *end && character_width(end) <= width; end = g_utf8_next_char(end))
        width -= character_width(end);
    return g_strndup(text, (size_t)(end - text));
}

const char *text_tail(const char *text, int width)
{
    for (int left = text_width(text); *text && left > width; text = g_utf8_next_char(text))
        left -= character_width(text);
    return text;
}

char *text_command_line(const char *const *words)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    GString *line = g_string_new(NULL);
    for (const char *const *word = words; *word; word++) {
        bool is_plain = **word && !(*word)[strspn(*word, plain)];
        g_autofree char *spelt = is_plain ? g_strdup(*word) : g_shell_quote(*word);
        g_string_append_printf(line, "%s%s", word == words ? "" : " ", spelt);
    }
    return g_string_free(line, false);
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

bool text_matches_any(const char *text, const char *const *patterns)
{
    for (; text && *patterns; patterns++)
        if (g_pattern_match_simple(*patterns, text))
            return true;
    return false;
}

char *text_from_bytes(const char *bytes, size_t size)
{
    bool is_utf16 = g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff");
    char *text = is_utf16 ? g_convert(bytes, (gssize)size, "UTF-8", "UTF-16", NULL, NULL, NULL) : NULL;
    size_t mark = g_str_has_prefix(bytes, "\xef\xbb\xbf") ? 3 : 0;
    return text ? text : g_utf8_make_valid(bytes + mark, (gssize)(size - mark));
}
