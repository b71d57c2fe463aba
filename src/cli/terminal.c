#include "cli/terminal.h"

#include "base/parse.h"
#include "base/text.h"

#include <sys/ioctl.h>

enum { WIDTH_MIN = 40, WIDTH_MAX = 1000, WIDTH_OF_FILE = 120 };

bool is_wanted(const Args *args, LogLevel level)
{
    return !args || level >= args_integer(args, "log-level");
}

void say(const Args *args, LogLevel level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *printable = text_printable(text);
    if (is_wanted(args, level))
        fprintf(stderr, "sonde: %s\n", printable);
}

bool takes_escapes(FILE *out)
{
    return isatty(fileno(out)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static int width_of(FILE *out)
{
    uint64_t columns;
    struct winsize size;
    const char *asked = g_getenv("COLUMNS");
    if (!asked || !parse_integer(asked, &columns))
        columns = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : WIDTH_OF_FILE;
    return (int)CLAMP(columns, WIDTH_MIN, WIDTH_MAX);
}

TextStyle text_style_for(const Args *args, FILE *out)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return (TextStyle){
        .width = width_of(out),
        .colour = takes_escapes(out) && !(no_colour && *no_colour),
        .long_names = args && args_given(args, "long-name"),
        .top = args ? (guint)args_integer(args, "top") : 0,
    };
}
