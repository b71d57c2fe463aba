#include "collect/perf_stat/row.h"

#include <math.h>

#define DIGITS G_CSET_DIGITS
#define SECONDS_MAX 1e9

enum { NUMBER_BYTES_MAX = 40, SEPARATOR_PLACES_MAX = 8, PERCENT_STEPS = 10000 };

// Each take_ function moves past a field and its separator, or returns false and stays.
typedef struct {
    const char *at;
    const char *separator;
    size_t separator_size;
} Fields;

static const char *skip_padding(const Fields *fields, const char *at)
{
    while ((*at == ' ' || *at == '\t') && *at != *fields->separator)
        at++;
    return at;
}

static bool is_separator(const Fields *fields, const char *at)
{
    return *at == *fields->separator && strncmp(at, fields->separator, fields->separator_size) == 0;
}

static bool end_field(Fields *fields, const char *end)
{
    end = skip_padding(fields, end);
    if (*end && !is_separator(fields, end))
        return false;
    fields->at = *end ? skip_padding(fields, end + fields->separator_size) : end;
    return true;
}

static const char *next_separator(const Fields *fields, const char *at)
{
    const char *found = strstr(at, fields->separator);
    return found ? found : at + strlen(at);
}

static StatField trimmed(const char *start, const char *end)
{
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    return (StatField){ start, (size_t)(end - start) };
}

static bool field_is(StatField field, const char *text)
{
    return field.size == strlen(text) && g_ascii_strncasecmp(field.start, text, field.size) == 0;
}

static bool take_word(Fields *fields, const char *word)
{
    return g_ascii_strncasecmp(fields->at, word, strlen(word)) == 0 &&
           end_field(fields, fields->at + strlen(word));
}

static bool take_integer(Fields *fields, uint64_t *value)
{
    char *end;
    *value = g_ascii_strtoull(fields->at, &end, 10);
    return g_ascii_isdigit(*fields->at) && end_field(fields, end);
}

// The end of the number at the start of a field, or NULL. A comma that is also the separator is decimal only
// before two digits, which is how perf prints all fractions.
static const char *read_number(const Fields *fields, double *value)
{
    const char *end = fields->at + strspn(fields->at, DIGITS);
    size_t whole = (size_t)(end - fields->at);
    size_t decimals = *end == '.' || *end == ',' ? strspn(end + 1, DIGITS) : 0;
    if (decimals && (decimals == 2 || !is_separator(fields, end)))
        end += 1 + decimals;
    if (g_ascii_tolower(*end) == 'e' && (end[1] == '+' || g_ascii_isdigit(end[1])))
        end += 2 + strspn(end + 2, DIGITS);
    char text[NUMBER_BYTES_MAX] = "";
    if (!whole || end - fields->at >= NUMBER_BYTES_MAX)
        return NULL;
    memcpy(text, fields->at, (size_t)(end - fields->at));
    *value = g_ascii_strtod(g_strdelimit(text, ",", '.'), NULL);
    return end;
}

static bool take_number(Fields *fields, const char *suffix, double *value)
{
    const char *end = read_number(fields, value);
    return end && g_str_has_prefix(end, suffix) && end_field(fields, end + strlen(suffix));
}

// Digits in threes, as people write them. Returns how many marks there are between them.
static guint take_thousands(Fields *fields, double *value, char *mark)
{
    const char *at = fields->at;
    size_t head = strspn(at, DIGITS);
    if (!head || head > 3 || *at == '0' || !at[head] || !strchr(",.' ", at[head]))
        return 0;
    guint marks = 0;
    *mark = at[head];
    *value = 0;
    for (; g_ascii_isdigit(*at) || (*at == *mark && strspn(at + 1, DIGITS) == 3); at++) {
        marks += *at == *mark;
        *value = *at == *mark ? *value : *value * 10 + (*at - '0');
    }
    return marks && end_field(fields, at) ? marks : 0;
}

static bool take_count(Fields *fields, StatRow *row, bool *is_ambiguous)
{
    row->outcome = take_word(fields, "<not counted>")     ? STAT_NOT_COUNTED
                   : take_word(fields, "<not supported>") ? STAT_NOT_SUPPORTED
                                                          : STAT_COUNTED;
    if (row->outcome != STAT_COUNTED)
        return true;
    char mark;
    guint marks = take_thousands(fields, &row->count, &mark);
    *is_ambiguous = marks == 1 && (mark == ',' || mark == '.');
    const char *start = fields->at;
    if (marks || !take_number(fields, "", &row->count))
        return marks;
    const char *whole_end = start + strspn(start, DIGITS);
    row->has_fraction = (*whole_end == '.' || *whole_end == ',') && g_ascii_isdigit(whole_end[1]);
    return true;
}

static bool take_running(Fields fields, StatRow *row)
{
    double variance;
    take_number(&fields, "%", &variance);
    return take_integer(&fields, &row->running_ns) &&
           (take_number(&fields, "", &row->percent) || take_number(&fields, "%", &row->percent));
}

// The first separator that is not between the slashes of "cpu/event=1,umask=2/" or part of a name.
static const char *find_event_end(const Fields *fields, const char *limit)
{
    if (fields->separator_size == 1 && strchr(":-/._=", *fields->separator))
        return limit;
    bool in_terms = false;
    for (const char *at = fields->at; at < limit; at++) {
        in_terms ^= *at == '/';
        if (!in_terms && is_separator(fields, at) && at[1] != '[')
            return at;
    }
    return limit;
}

static bool read_event(Fields fields, StatRow *row)
{
    const char *limit = fields.at;
    row->has_running = false;
    while (!row->has_running && *(limit = next_separator(&fields, limit + !!*limit))) {
        Fields rest = fields;
        row->has_running = end_field(&rest, limit) && take_running(rest, row);
    }
    const char *end = find_event_end(&fields, limit);
    row->event = trimmed(fields.at, end);
    if (!row->has_running) {
        row->running_ns = 0;
        row->percent = 100;
    } else if (end < limit && end_field(&fields, end) && fields.at < limit) {
        row->cgroup = trimmed(fields.at, limit);
    }
    return g_ascii_isalnum(*row->event.start) || *row->event.start == '_';
}

// With no running time to prove it perf's, a row must look like nothing else.
static bool is_plausible(const StatRow *row)
{
    const char *space = memchr(row->event.start, ' ', row->event.size);
    return row->has_running || (stat_row_factor(row) != 0 && !row->tid && (!space || space[1] == '[') &&
                                strspn(row->event.start, DIGITS ".") < row->event.size);
}

static StatLine read_from_count(Fields fields, StatRow *row)
{
    bool is_ambiguous = false;
    if (is_separator(&fields, fields.at) && is_separator(&fields, fields.at + fields.separator_size))
        return STAT_LINE_IDLE;
    if (!take_count(&fields, row, &is_ambiguous) || g_ascii_isdigit(*fields.at))
        return STAT_LINE_FOREIGN;
    const char *end = next_separator(&fields, fields.at);
    row->unit = trimmed(fields.at, end);
    row->cgroup = (StatField){ 0 };
    if (!end_field(&fields, end) || !read_event(fields, row) || !is_plausible(row))
        return STAT_LINE_FOREIGN;
    return is_ambiguous ? STAT_LINE_AMBIGUOUS : STAT_LINE_ROW;
}

// The end of "CPU3", "N1", "S0" or "S0-D0-L3-ID2"; NULL for any other text.
static const char *find_place_end(const char *at)
{
    if (!*at || !strchr("CSNcsn", *at))
        return NULL;
    for (;; at++) {
        at += strspn(at, G_CSET_A_2_Z G_CSET_a_2_z);
        if (!g_ascii_isdigit(*at))
            return NULL;
        at += strspn(at, DIGITS);
        if (*at != '-' || !g_ascii_isupper(at[1]))
            return at;
    }
}

static StatLine read_from_place(Fields fields, StatRow *row)
{
    const char *start = fields.at, *end = find_place_end(start);
    if (!end || !end_field(&fields, end))
        return STAT_LINE_FOREIGN;
    row->place = trimmed(start, end);
    if (g_ascii_strncasecmp(start, "CPU", 3) == 0) {
        row->cpu = (int)MIN(g_ascii_strtoull(start + 3, NULL, 10), INT_MAX);
        return read_from_count(fields, row);
    }
    // An event with the term percore has no number of CPUs.
    Fields rest = fields;
    uint64_t cpus;
    StatLine line = take_integer(&rest, &cpus) ? read_from_count(rest, row) : STAT_LINE_FOREIGN;
    if (line == STAT_LINE_FOREIGN)
        return read_from_count(fields, row);
    return !cpus && row->outcome == STAT_NOT_COUNTED ? STAT_LINE_IDLE : line;
}

// A thread is "NAME-TID", and its name can hold anything.
static StatLine read_from_thread(Fields fields, StatRow *row)
{
    for (const char *dash = fields.at; (dash = strchr(dash, '-')); dash++) {
        Fields rest = fields;
        rest.at = dash + 1;
        uint64_t tid;
        if (!take_integer(&rest, &tid) || !tid || tid > INT32_MAX)
            continue;
        row->tid = (uint32_t)tid;
        row->place = trimmed(fields.at, dash + 1 + strspn(dash + 1, DIGITS));
        StatLine line = read_from_count(rest, row);
        if (line != STAT_LINE_FOREIGN)
            return line;
    }
    return STAT_LINE_FOREIGN;
}

static StatLine read_after_time(Fields fields, StatRow *row)
{
    static StatLine (*const readers[])(Fields, StatRow *) = { read_from_count, read_from_place,
                                                              read_from_thread };
    StatLine line = STAT_LINE_FOREIGN;
    for (size_t i = 0; line == STAT_LINE_FOREIGN && i < G_N_ELEMENTS(readers); i++) {
        *row = (StatRow){ .cpu = -1 };
        line = readers[i](fields, row);
    }
    return line;
}

// perf's times have a point in any locale. A spreadsheet may have made it a comma.
static bool take_time(Fields *fields, double *seconds)
{
    const char *mark = fields->at + strspn(fields->at, DIGITS);
    return (*mark == '.' || *mark == ',') && !is_separator(fields, mark) &&
           take_number(fields, "", seconds) && *seconds < SECONDS_MAX;
}

static StatLine read_line(const char *line, const char *separator, StatRow *row)
{
    Fields fields = { line, separator, strlen(separator) }, rest = fields;
    double seconds;
    StatLine timed = take_time(&rest, &seconds) ? read_after_time(rest, row) : STAT_LINE_FOREIGN;
    if (timed != STAT_LINE_FOREIGN) {
        row->has_time = true;
        row->time_ns = (uint64_t)llround(seconds * NS_PER_S);
        return timed;
    }
    take_word(&fields, "summary");
    return read_after_time(fields, row);
}

static bool has_count(StatLine line)
{
    return line == STAT_LINE_ROW || line == STAT_LINE_AMBIGUOUS;
}

// A separator follows the first number, place or "<not counted>".
static bool learn_separator(StatDialect *dialect, const char *line)
{
    guint places = 0;
    for (const char *at = line + 1; *at && places < SEPARATOR_PLACES_MAX; at++) {
        if (g_ascii_isdigit(*at) || !(g_ascii_isdigit(at[-1]) || at[-1] == '>'))
            continue;
        places++;
        StatDialect tried = { 0 };
        for (size_t i = 0; i < STAT_SEPARATOR_BYTES_MAX && at[i]; i++) {
            tried.separator[i] = at[i];
            StatRow row;
            if (has_count(read_line(line, tried.separator, &row)) && row.has_running) {
                *dialect = tried;
                return true;
            }
        }
    }
    return false;
}

// Takes out a byte order mark, the quotes that a spreadsheet adds, and the space around.
static char *tidy(char *line)
{
    line += g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0;
    char *to = line;
    for (const char *from = line; *from; from++)
        if (*from != '"')
            *to++ = *from;
    *to = '\0';
    return g_strchomp(line + strspn(line, " "));
}

StatLine stat_row_parse(StatDialect *dialect, char *line, StatRow *row)
{
    line = tidy(line);
    if (!*line || *line == '#')
        return STAT_LINE_IDLE;
    if (*dialect->separator || learn_separator(dialect, line))
        return read_line(line, dialect->separator, row);
    static const char *const usual[] = { ",", ";", "\t", "|" };
    StatLine found = STAT_LINE_FOREIGN;
    for (size_t i = 0; found == STAT_LINE_FOREIGN && i < G_N_ELEMENTS(usual); i++)
        found = read_line(line, usual[i], row);
    return found;
}

double stat_row_factor(const StatRow *row)
{
    static const struct {
        const char *unit;
        double factor;
    } units[] = { { "", 1 }, { "ns", 1 }, { "usec", 1e3 }, { "msec", 1e6 }, { "ms", 1e6 }, { "Joules", 1 } };
    // No count of nanoseconds has a fraction, and an old perf prints no unit for its clocks.
    if (!row->unit.size && row->has_fraction &&
        g_strstr_len(row->event.start, (gssize)row->event.size, "-clock"))
        return NS_PER_MS;
    // The kernel scales Intel's memory controllers by 64 bytes a count, and its I/O ports by 4.
    if (field_is(row->unit, "MiB"))
        return (double)MIB / (g_strstr_len(row->event.start, (gssize)row->event.size, "iio") ? 4 : 64);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (field_is(row->unit, units[i].unit))
            return units[i].factor;
    return 0;
}

ReadingRecord stat_row_reading(const StatRow *row, double count)
{
    if (row->percent >= 100)
        return (ReadingRecord){ .value = llround(count), row->running_ns, row->running_ns };
    // perf rounds the percentage down to a whole number, so 0 stands for anything under 1.
    uint64_t share =
        (uint64_t)llround(MAX(row->percent > 0 ? row->percent : 0.5, 0.01) * PERCENT_STEPS / 100);
    uint64_t step_ns = CLAMP(row->running_ns / share, 1, UINT64_MAX / PERCENT_STEPS);
    return (ReadingRecord){ .value = llround(count * (double)share / PERCENT_STEPS),
                            step_ns * PERCENT_STEPS,
                            step_ns * share };
}

const char *stat_outcome_reason(StatOutcome outcome)
{
    return outcome == STAT_NOT_SUPPORTED ? "perf found it not supported" : "perf did not count it";
}
