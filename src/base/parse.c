#include "base/parse.h"

#include <stdlib.h>
#include <string.h>

// The kernel's own ceiling on process ids, which is far above any count of CPUs.
enum { LIST_NUMBER_MAX = 1 << 22 };

typedef struct {
    const char *name;
    double factor;
} Suffix;

bool parse_integer(const char *text, uint64_t *value)
{
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, UINT64_MAX, value, NULL);
}

static bool parse_scaled(const char *text, const Suffix *suffixes, double *value)
{
    size_t length = strspn(text, G_CSET_DIGITS ".");
    g_autofree char *digits = g_strndup(text, length);
    char *end;
    double number = g_ascii_strtod(digits, &end);
    if (end == digits || *end)
        return false;

    const char *unit = text + length + strspn(text + length, " ");
    for (const Suffix *suffix = suffixes; suffix->name; suffix++) {
        if (g_ascii_strcasecmp(unit, suffix->name) == 0) {
            *value = number * suffix->factor;
            return *value < 0x1p62;
        }
    }
    return false;
}

static bool parse_rounded(const char *text, const Suffix *suffixes, uint64_t *value)
{
    double exact;
    if (!parse_scaled(text, suffixes, &exact))
        return false;
    *value = (uint64_t)__builtin_round(exact);
    return true;
}

bool parse_time(const char *text, uint64_t bare_unit_ns, uint64_t *ns)
{
    const Suffix suffixes[] = {
        { "", (double)bare_unit_ns },
        { "us", 1e3 },
        { "ms", 1e6 },
        { "s", 1e9 },
        { "m", 60e9 },
        { "min", 60e9 },
        { "h", 3600e9 },
        { 0 },
    };
    return parse_rounded(text, suffixes, ns);
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const Suffix suffixes[] = {
        { "", 1 },         { "B", 1 },       { "K", 0x1p10 },   { "KB", 0x1p10 },  { "KiB", 0x1p10 },
        { "M", 0x1p20 },   { "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },   { "GB", 0x1p30 },
        { "GiB", 0x1p30 }, { "T", 0x1p40 },  { "TB", 0x1p40 },  { "TiB", 0x1p40 }, { 0 },
    };
    return parse_rounded(text, suffixes, bytes);
}

bool parse_percent(const char *text, double *share)
{
    static const Suffix suffixes[] = { { "", 0.01 }, { "%", 0.01 }, { 0 } };
    return parse_scaled(text, suffixes, share);
}

int compare_ints(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static bool add_range(GArray *numbers, char *range)
{
    char *dash = strchr(range, '-');
    if (dash)
        *dash = '\0';
    uint64_t first, last;
    if (!parse_integer(g_strstrip(range), &first) ||
        !parse_integer(dash ? g_strstrip(dash + 1) : range, &last) || first > last ||
        last > LIST_NUMBER_MAX || numbers->len + (last - first) > LIST_NUMBER_MAX)
        return false;
    for (int number = (int)first; number <= (int)last; number++)
        g_array_append_val(numbers, number);
    return true;
}

GArray *parse_number_list(const char *text)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int));
    // pidof and pgrep separate with spaces and line ends.
    g_auto(GStrv) ranges = g_strsplit_set(text, ", \t\r\n", -1);
    for (char **range = ranges; *range; range++)
        if (**range && !add_range(numbers, *range))
            return NULL;
    if (!numbers->len)
        return NULL;

    g_array_sort(numbers, compare_ints);
    int *sorted = &g_array_index(numbers, int, 0);
    guint kept = 1;
    for (guint i = 1; i < numbers->len; i++)
        if (sorted[i] != sorted[kept - 1])
            sorted[kept++] = sorted[i];
    g_array_set_size(numbers, kept);
    return g_steal_pointer(&numbers);
}

char *number_list_to_text(const GArray *numbers)
{
    GString *text = g_string_new(NULL);
    for (guint first = 0, last = 0; first < numbers->len; first = ++last) {
        while (last + 1 < numbers->len &&
               g_array_index(numbers, int, last + 1) == g_array_index(numbers, int, last) + 1)
            last++;
        g_string_append_printf(text, "%s%d", first ? "," : "", g_array_index(numbers, int, first));
        if (last > first)
            g_string_append_printf(text, "-%d", g_array_index(numbers, int, last));
    }
    return g_string_free(text, false);
}

bool number_list_contains(const GArray *numbers, int number)
{
    return numbers->len && bsearch(&number, numbers->data, numbers->len, sizeof(int), compare_ints);
}
