#include "report/format.h"

#include "base/parse.h"
#include "base/text.h"

#include <string.h>

static const char ellipsis[] = "…";

static char *with_thousands(double number)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", number);
    for (gssize at = (gssize)text->len - 3; at > (number < 0); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

static char *three_digits(double number, const char *unit)
{
    double size = fabs(number);
    return g_strdup_printf("%.*f%s", size >= 99.95 || size == 0 ? 0 : size >= 9.995 ? 1 : 2, number, unit);
}

static char *scaled(double number, double step, const char *const *units)
{
    for (; fabs(number) >= 999.5 && units[1]; units++)
        number /= step;
    return number == rint(number) ? g_strdup_printf("%.0f%s", number, *units) : three_digits(number, *units);
}

// Rounding must not make a little into nothing.
static char *percent(double share)
{
    return share > 0 && share < 0.0005 ? g_strdup("<0.1%") : g_strdup_printf("%.1f%%", 100 * share);
}

char *format_cell(Unit unit, Cell cell)
{
    g_autoptr(GArray) numbers = unit == UNIT_ID_LIST && cell.text ? parse_number_list(cell.text) : NULL;
    if (numbers)
        return number_list_to_text(numbers);
    if (cell.text || cell_is_missing(cell))
        return g_strdup(cell.text ? cell.text : "-");
    double number = cell.number;
    switch (unit) {
    case UNIT_FLAG:
        return g_strdup(number != 0 ? "yes" : "no");
    case UNIT_COUNT:
        return with_thousands(number);
    case UNIT_RATIO:
        return percent(number);
    case UNIT_FACTOR:
        if (number != 0 && fabs(number) < 0.0995)
            return g_strdup_printf("%.2g", number);
        return fabs(number) >= 999.5 ? with_thousands(number) : three_digits(number, "");
    case UNIT_SECONDS:
        if (number == 0 || fabs(number) >= 0.9995)
            return three_digits(number, " s");
        return fabs(number) >= 0.0009995 ? three_digits(number * 1e3, " ms")
                                         : three_digits(number * 1e6, " µs");
    case UNIT_BYTES:
        return scaled(number, 1024, (const char *const[]){ " B", " KiB", " MiB", " GiB", " TiB", NULL });
    case UNIT_HERTZ:
        return scaled(number, 1000, (const char *const[]){ " Hz", " kHz", " MHz", " GHz", NULL });
    case UNIT_MEGAHERTZ:
        return g_strdup_printf("%.0f MHz", number);
    case UNIT_PER_SECOND:
        return scaled(number, 1000, (const char *const[]){ "/s", " k/s", " M/s", " G/s", " T/s", NULL });
    case UNIT_BYTES_PER_SECOND:
        return scaled(number, 1000,
                      (const char *const[]){ " B/s", " kB/s", " MB/s", " GB/s", " TB/s", NULL });
    case UNIT_FLOPS:
        return scaled(number, 1000, (const char *const[]){ "", " k", " M", " G", " T", " P", NULL });
    case UNIT_FLOPS_PER_SECOND:
        return scaled(
            number, 1000,
            (const char *const[]){ " FLOP/s", " kFLOP/s", " MFLOP/s", " GFLOP/s", " TFLOP/s", NULL });
    case UNIT_WATTS:
        return three_digits(number, " W");
    case UNIT_JOULES:
        return scaled(number, 1000, (const char *const[]){ " J", " kJ", " MJ", NULL });
    case UNIT_CELSIUS:
        return g_strdup_printf("%.1f °C", number);
    default:
        return g_strdup_printf("%.0f", number);
    }
}

char *format_change(Unit unit, Cell cell)
{
    g_autofree char *size = format_cell(unit, cell_number(fabs(cell.number)));
    return g_strconcat(cell.number > 0 ? "+" : cell.number < 0 ? "-" : "", size, NULL);
}

void format_plain_number(double number, FILE *out)
{
    if (number == rint(number) && fabs(number) < 1e18)
        fprintf(out, "%lld", (long long)number);
    else
        fprintf(out, "%.9g", number);
}

// printf() would take most of the time of a long series.
void format_fixed_number(double number, int decimals, FILE *out)
{
    double scaled = fabs(number);
    for (int i = 0; i < decimals; i++)
        scaled *= 10;
    if (scaled >= 1e15) {
        fprintf(out, "%.*f", decimals, number);
        return;
    }
    char text[24], *end = text + sizeof text, *at = end;
    for (uint64_t left = (uint64_t)llrint(scaled); left || end - at <= decimals + (decimals > 0);
         left /= 10) {
        *--at = (char)('0' + left % 10);
        if (end - at == decimals)
            *--at = '.';
    }
    if (number < 0)
        *--at = '-';
    fwrite_unlocked(at, 1, (size_t)(end - at), out);
}

// The angle brackets of operator<<, operator-> and the like open and close nothing.
static size_t operator_length(const char *at)
{
    if (g_str_has_prefix(at, "operator"))
        return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
    return g_str_has_prefix(at, "->") ? 2 : 0;
}

// Replaces what lies within more than `kept_depth` angle brackets. NULL if they do not balance.
static char *without_deep_arguments(const char *name, int kept_depth)
{
    GString *kept = g_string_new(NULL);
    int depth = 0;
    for (size_t length; *name; name += MAX(length, 1)) {
        length = operator_length(name);
        depth -= !length && *name == '>' && depth > 0;
        if (depth <= kept_depth)
            g_string_append_len(kept, name, (gssize)MAX(length, 1));
        if (!length && *name == '<' && depth++ == kept_depth)
            g_string_append(kept, ellipsis);
    }
    return g_string_free(kept, depth != 0);
}

static char *keep_start(const char *text, int width)
{
    g_autofree char *head = text_head(text, width - 1);
    return g_strconcat(head, ellipsis, NULL);
}

static char *keep_end(const char *text, int width)
{
    return g_strconcat(ellipsis, text_tail(text, width - 1), NULL);
}

static char *fit_function(const char *name, int width)
{
    enum { KEPT_DEPTH_MAX = 4 };
    g_autofree char *shorter = g_strdup(name);
    // Rust puts a method's type in brackets before it.
    int least_depth = *name == '<';
    for (int depth = KEPT_DEPTH_MAX; depth >= least_depth && text_width(shorter) > width; depth--) {
        char *next = without_deep_arguments(shorter, depth);
        if (!next)
            break;
        g_free(shorter);
        shorter = next;
    }
    if (text_width(shorter) <= width)
        return g_steal_pointer(&shorter);
    // The end of a qualified name says the most.
    return strstr(shorter, "::") ? keep_end(shorter, width) : keep_start(shorter, width);
}

// Keeps the innermost functions.
static char *fit_call_path(const char *path, int width)
{
    g_auto(GStrv) names = g_strsplit(path, CALL_PATH_SEPARATOR, -1);
    int gap = text_width(CALL_PATH_SEPARATOR), left = width - 1 - gap;
    g_autoptr(GString) kept = g_string_new(NULL);
    guint count = g_strv_length(names);
    for (; count > 0; count--) {
        g_autofree char *name = fit_function(names[count - 1], MAX(width / 3, MIN(left, 30)));
        left -= text_width(name) + (kept->len ? gap : 0);
        if (kept->len && left + (count == 1 ? 1 + gap : 0) < 0)
            break;
        if (kept->len)
            g_string_prepend(kept, CALL_PATH_SEPARATOR);
        g_string_prepend(kept, name);
    }
    return g_strconcat(count ? "…" CALL_PATH_SEPARATOR : "", kept->str, NULL);
}

char *format_to_fit(Unit unit, const char *text, int width)
{
    if (text_width(text) <= width)
        return g_strdup(text);
    if (unit == UNIT_FUNCTION)
        return fit_function(text, width);
    if (unit == UNIT_CALL_PATH)
        return fit_call_path(text, width);
    return unit == UNIT_PATH ? keep_end(text, width) : keep_start(text, width);
}
