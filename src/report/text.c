// The report for a terminal.
#include "base/text.h"
#include "report/format.h"
#include "report/text_roofline.h"
#include "report/text_table.h"

#include <string.h>

// Longer lines of prose are hard to follow.
enum { PROSE_WIDTH_MAX = 120 };

// Fills lines with pieces that are not broken.
typedef struct {
    FILE *out;
    int width;
    int indent; // of the lines after the first
    int column;
    bool is_fresh; // no piece is on this line yet
} Flow;

static void flow_add(Flow *flow, const char *piece, int gap)
{
    int width = text_width(piece);
    if (!flow->is_fresh && flow->column + gap + width > flow->width) {
        fprintf(flow->out, "\n%*s", flow->indent, "");
        flow->column = flow->indent;
    } else if (!flow->is_fresh) {
        flow->column += fprintf(flow->out, "%*s", gap, "");
    }
    fputs(piece, flow->out);
    flow->column += width;
    flow->is_fresh = false;
}

static void print_paragraph(const char *lead, const char *text, const TextStyle *style, FILE *out)
{
    int indent = fprintf(out, "%s", lead);
    Flow flow = { out, MIN(style->width, PROSE_WIDTH_MAX), indent, indent, true };
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *fitted =
            format_to_fit(UNIT_PATH, *word, style->long_names ? G_MAXINT : flow.width - indent);
        flow_add(&flow, fitted, 1);
    }
    fputc('\n', out);
}

static char *fit_line(const char *text, int indent, const TextStyle *style)
{
    g_autofree char *printable = text_printable(text);
    return format_to_fit(UNIT_TEXT, printable, style->long_names ? G_MAXINT : style->width - indent);
}

static void print_heading(Ink ink, const char *text, const TextStyle *style, FILE *out)
{
    g_autofree char *line = fit_line(text, 0, style);
    text_print_in(ink, line, style, out);
    fputc('\n', out);
}

static bool is_shown(const Fact *fact, FactGroup group)
{
    return fact->group == group && !fact->column.detail && !cell_is_missing(fact->value);
}

// As in "Elapsed: 2 s", or in a comparison "Elapsed: 2 s → 1 s". NULL for the second of such a pair.
static GString *describe_fact(const Report *report, const Fact *fact)
{
    const Fact *first = (const Fact *)report->facts->data;
    bool follows = g_str_has_suffix(fact->column.id, "_after") && fact > first &&
                   g_str_has_suffix(fact[-1].column.id, "_before");
    if (follows && is_shown(fact - 1, fact->group))
        return NULL;
    GString *text = g_string_new(fact->column.title);
    g_autofree char *value = format_cell(fact->column.unit, fact->value);
    if (g_str_has_suffix(text->str, " before") && fact + 1 < first + report->facts->len &&
        g_str_has_suffix(fact[1].column.id, "_after")) {
        g_autofree char *after = format_cell(fact->column.unit, fact[1].value);
        g_string_append_printf(g_string_truncate(text, text->len - strlen(" before")), ": %s → %s", value,
                               after);
    } else {
        g_string_append_printf(text, ": %s", value);
    }
    if (fact->column.method)
        g_string_append_printf(text, " (%s)", method_name(fact->column.method));
    return text;
}

static void print_pieces(const GPtrArray *pieces, int indent, const TextStyle *style, FILE *out)
{
    Flow flow = { out, style->width, indent, indent, true };
    POINTERS_FOR_EACH(const char, piece, pieces) {
        g_autofree char *fitted = fit_line(piece, indent, style);
        if (flow.is_fresh)
            fprintf(out, "%*s", indent, "");
        flow_add(&flow, fitted, 3);
    }
    if (!flow.is_fresh)
        fputc('\n', out);
}

static void print_facts(const Report *report, FactGroup group, int indent, const TextStyle *style, FILE *out)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(g_free);
    ARRAY_FOR_EACH(const Fact, fact, report->facts) {
        GString *piece = is_shown(fact, group) ? describe_fact(report, fact) : NULL;
        if (piece)
            g_ptr_array_add(pieces, g_string_free(piece, false));
    }
    print_pieces(pieces, indent, style, out);
}

static void print_table(const Table *table, const TextStyle *style, FILE *out)
{
    if (table->view != VIEW_ROOFLINE) {
        text_print_table(table, style, out);
        return;
    }
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    text_print_roofline(table, style, out, keys);
    print_pieces(keys, 2, style, out);
}

static void print_finding(const Finding *finding, const TextStyle *style, FILE *out)
{
    g_autofree char *gain = format_cell(UNIT_SECONDS, cell_number(finding->gain_s));
    g_autofree char *weight = finding->gain_s ? g_strconcat("saves about ", gain, NULL) : NULL;
    g_autofree char *heading =
        g_strdup_printf("%s (%s)%s%s", finding->id, weight ? weight : severity_name(finding->severity),
                        finding->where ? ": " : "", finding->where ? finding->where : "");
    fputc('\n', out);
    print_heading(finding->severity == SEVERITY_HIGH ? INK_RED : INK_YELLOW, heading, style, out);
    print_paragraph("  ", finding->evidence, style, out);
    print_paragraph("  ", finding->advice, style, out);
}

static void print_trust(const Report *report, const TextStyle *style, FILE *out)
{
    bool has_facts = false;
    ARRAY_FOR_EACH(const Fact, fact, report->facts)
        has_facts |= is_shown(fact, FACT_TRUST);
    if (!has_facts && !report->notes->len)
        return;
    fputc('\n', out);
    print_heading(INK_BOLD, has_facts ? "How far to trust it" : "Notes", style, out);
    print_facts(report, FACT_TRUST, 2, style, out);
    POINTERS_FOR_EACH(const char, note, report->notes)
        print_paragraph("  - ", note, style, out);
}

static void print_report(const Report *report, const TextStyle *style, FILE *out)
{
    print_heading(INK_BOLD, report->title, style, out);
    if (report->summary) {
        fputc('\n', out);
        print_paragraph("", report->summary, style, out);
        fputc('\n', out);
    }
    print_facts(report, FACT_CONTEXT, 0, style, out);
    print_facts(report, FACT_HEADLINE, 0, style, out);
    ARRAY_FOR_EACH(const Finding, finding, report->findings)
        print_finding(finding, style, out);
    POINTERS_FOR_EACH(const Table, table, report->tables)
        print_table(table, style, out);
    print_trust(report, style, out);
    if (!report->next_command)
        return;
    // It is to be copied, so it is never broken.
    g_autofree char *command = text_printable(report->next_command);
    fputc('\n', out);
    print_heading(INK_BOLD, "To go deeper", style, out);
    fprintf(out, "  %s\n", command);
}

void render_text(const Report *report, const TextStyle *style, FILE *out)
{
    for (guint i = style->intervals_shown; i < report->intervals->len; i++) {
        print_report(report->intervals->pdata[i], style, out);
        fputc('\n', out);
    }
    print_report(report, style, out);
}

void render_call_tree(const Report *report, FILE *out)
{
    const Table *table = report_find_table(report, "stacks");
    int depth = table_find_column(table, "depth"), share = table_find_column(table, "total_share");
    int function = table_find_column(table, "function"), module = table_find_column(table, "module");
    for (guint row = 0; row < table_row_count(table); row++) {
        const Cell *cells = table_row(table, row);
        g_autofree char *name = g_strjoin("@", cells[function].text, cells[module].text, NULL);
        g_autofree char *printable = text_printable(name);
        fprintf(out, "%6.2f%%  %*s%s\n", 100 * cells[share].number, (int)cells[depth].number, "", printable);
    }
}
