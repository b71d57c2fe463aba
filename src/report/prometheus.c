#include "report/prometheus.h"

#include "base/text.h"
#include "report/format.h"

// The format wants all lines of one name together.
typedef struct {
    char *name;
    const char *help;
    GArray *rows; // of guint
} Family;

static const char *const unit_suffixes[UNIT_OF_ROW + 1] = {
    [UNIT_RATIO] = "_ratio",
    [UNIT_SECONDS] = "_seconds",
    [UNIT_BYTES] = "_bytes",
    [UNIT_HERTZ] = "_hertz",
    [UNIT_MEGAHERTZ] = "_hertz",
    [UNIT_PER_SECOND] = "_per_second",
    [UNIT_BYTES_PER_SECOND] = "_bytes_per_second",
    [UNIT_FLOPS_PER_SECOND] = "_per_second",
    [UNIT_WATTS] = "_watts",
    [UNIT_JOULES] = "_joules",
    [UNIT_CELSIUS] = "_celsius",
};

// To Prometheus these words name a type of metric, or a unit that is not a base unit.
static const char reserved_words[] =
    "^(total|count|sum|bucket|counter|gauge|histogram|summary|s|ms|us|ns|sec|b|kb|mb|gb|tb|pb|m|h|d|"
    "(pico|nano|micro|milli|centi|deci|deca|hecto|kilo|kibi|mega|mibi|mebi|giga|gibi|tera|tebi|peta|pebi)[a-"
    "z]+s|"
    "bits|minutes|hours|days|weeks|kelvins|fahrenheit|rankine|inches|yards|miles|calories|pounds|ounces)$";

static void append_words(GString *name, const char *text, const GRegex *reserved)
{
    g_autofree char *lower = g_strcanon(g_ascii_strdown(text, -1), G_CSET_a_2_z G_CSET_DIGITS, '_');
    g_auto(GStrv) words = g_strsplit(lower, "_", -1);
    for (char **word = words; *word; word++) {
        if (g_str_equal(*word, "s") && g_str_has_suffix(name->str, "_per"))
            g_string_append(name, "_second");
        else if (g_regex_match(reserved, *word, 0, NULL))
            g_string_append_printf(name, "%s%s", strchr(name->str, '_') ? "" : "_x", *word);
        else if (**word)
            g_string_append_printf(name, "_%s", *word);
    }
}

static char *family_name(const char *metric, Unit unit, const GRegex *reserved)
{
    GString *name = g_string_new("sonde");
    append_words(name, metric, reserved);
    // The name may end with the unit already, or with its start or end.
    const char *suffix = unit_suffixes[unit] ? unit_suffixes[unit] : "";
    if (unit == UNIT_BYTES_PER_SECOND && g_str_has_suffix(name->str, "_bytes"))
        suffix = unit_suffixes[UNIT_PER_SECOND];
    if (!g_str_has_suffix(name->str, suffix))
        g_string_append(name, suffix);
    return g_string_free(name, false);
}

static void append_escaped(GString *line, const char *text, const char *specials)
{
    g_autofree char *printable = text_printable(text);
    for (const char *at = printable; *at; at++)
        g_string_append_c(strchr(specials, *at) ? g_string_append_c(line, '\\') : line, *at);
}

static char *labels_of(const Table *table, guint row)
{
    GString *labels = g_string_new(NULL);
    for (guint i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        Cell cell = table_row(table, row)[i];
        bool is_label = column->key || g_str_equal(column->id, "metric") || g_str_equal(column->id, "scope");
        // The name says the unit.
        if (!is_label || g_str_equal(column->id, "unit") || cell_is_missing(cell))
            continue;
        g_autofree char *text = format_cell(UNIT_ID, cell);
        g_string_append_printf(labels, "%c%s=\"", labels->len ? ',' : '{', column->id);
        append_escaped(labels, text, "\\\"");
        g_string_append_c(labels, '"');
    }
    return g_string_free(g_string_append_c(labels, '}'), false);
}

static void write_head(const char *name, const char *help, FILE *out)
{
    g_autoptr(GString) escaped = g_string_new(NULL);
    append_escaped(escaped, help, "\\");
    fprintf(out, "# HELP %s %s\n# TYPE %s gauge\n", name, escaped->str, name);
}

static void write_sample(const char *name, const char *labels, double value, FILE *out)
{
    fprintf(out, "%s%s ", name, labels);
    format_plain_number(value, out);
    fputc('\n', out);
}

static void write_family(const Family *family, const Table *table, const char *column_id, FILE *out)
{
    guint column = (guint)table_find_column(table, column_id);
    if (family->rows->len)
        write_head(family->name, family->help, out);
    // One repeated line would make node_exporter drop the whole file.
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_FOR_EACH(const guint, row, family->rows) {
        char *labels = labels_of(table, *row);
        double factor = table_unit(table, *row, column) == UNIT_MEGAHERTZ ? 1e6 : 1;
        if (g_hash_table_add(written, labels))
            write_sample(family->name, labels, factor * table_row(table, *row)[column].number, out);
    }
}

static const char *help_of(const Table *table, guint row)
{
    static const char *const sources[] = { "meaning", "title", "metric" };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const char *text = table_cell(table, row, sources[i]).text;
        if (text && text[strspn(text, " ")])
            return text;
    }
    return "A metric.";
}

static void family_free(void *pointer)
{
    Family *family = pointer;
    g_free(family->name);
    g_array_unref(family->rows);
    g_free(family);
}

typedef struct {
    GPtrArray *list;     // of Family *
    GHashTable *by_name; // the same
} Families;

// Takes `name`.
static Family *find_family(Families *families, char *name, const char *help)
{
    Family *family = g_hash_table_lookup(families->by_name, name);
    if (family) {
        g_free(name);
        return family;
    }
    family = g_new(Family, 1);
    *family = (Family){ name, help, g_array_new(false, false, sizeof(guint)) };
    g_ptr_array_add(families->list, family);
    g_hash_table_insert(families->by_name, name, family);
    return family;
}

bool prometheus_has_metrics(const Report *report)
{
    const Table *table = report_find_table(report, "metrics");
    return table && table_find_column(table, "metric") >= 0 && table_find_column(table, "value") >= 0;
}

void render_prometheus(const Report *report, FILE *out)
{
    if (!prometheus_has_metrics(report))
        return;
    const Table *table = report_find_table(report, "metrics");
    g_autoptr(GRegex) reserved = g_regex_new(reserved_words, 0, 0, NULL);
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(family_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) covered = g_array_new(false, false, sizeof(guint));
    const Family coverage = { "sonde_coverage_ratio",
                              "The least share of the time that a metric's counters ran.", covered };
    guint value = (guint)table_find_column(table, "value");
    for (guint row = 0; row < table_row_count(table); row++) {
        const char *metric = table_cell(table, row, "metric").text;
        if (!metric || isnan(table_row(table, row)[value].number) ||
            table_cell(table, row, "impossible").number > 0)
            continue;
        char *name = family_name(metric, table_unit(table, row, value), reserved);
        if (g_str_equal(name, coverage.name)) {
            g_free(name);
            name = g_strdup("sonde_metric_coverage_ratio");
        }
        g_array_append_val(find_family(&(Families){ list, by_name }, name, help_of(table, row))->rows, row);
        if (!isnan(table_cell(table, row, "coverage").number))
            g_array_append_val(covered, row);
    }
    POINTERS_FOR_EACH(const Family, family, list)
        write_family(family, table, "value", out);
    write_family(&coverage, table, "coverage", out);
}
