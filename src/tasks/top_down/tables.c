#include "tasks/top_down/tables.h"

enum { TIMELINE_POINTS_MAX = 500 };

#define CORE_TYPE_COLUMN                             \
    {                                                \
        "core_type", "Cores", UNIT_TEXT, .key = true \
    }
#define IMPOSSIBLE_COLUMN                                                                                  \
    {                                                                                                      \
        "impossible", "Impossible", UNIT_FLAG,                                                             \
            .detail = true,                                                                                \
            .meaning =                                                                                     \
                "Whether the value is outside what it can be, as when counters take turns on uneven work." \
    }

// The text report has it only where counters took turns.
static Column coverage_column(const GPtrArray *nodes)
{
    bool is_whole = true;
    POINTERS_FOR_EACH(const Node, node, nodes)
        is_whole &= !node->is_chosen || !(node->figure.coverage < 1);
    return (Column){ "coverage", "Coverage", UNIT_RATIO, .detail = is_whole,
                     .meaning = "The least share of the time that any of its counters ran." };
}

static Cell mark_of(const Node *node)
{
    return cell_text(node->figure.is_impossible ? "impossible" : node->is_on_path ? "◀" : NULL);
}

void add_totals(const Tree *tree, Report *report)
{
    static const struct {
        const char *metric;
        Column column;
    } totals[] = {
        { "cycle_count", { "cycles", "Cycles", UNIT_COUNT, METHOD_COUNTED } },
        { "instruction_count", { "instructions", "Instructions", UNIT_COUNT, METHOD_COUNTED } },
        { "ipc", { "ipc", "IPC", UNIT_FACTOR, METHOD_COUNTED, .meaning = "Instructions a cycle." } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        Column column = totals[i].column;
        double value = NAN;
        POINTERS_FOR_EACH(const Node, total, tree->totals) {
            if (!g_str_equal(total->metric->name, totals[i].metric))
                continue;
            value = column.unit == UNIT_COUNT ? round(total->figure.value) : total->figure.value;
            if (total->core_type)
                column.title = report_printf(report, "%s on %ss", column.title, total->core_type);
        }
        report_add_fact(report, FACT_HEADLINE, column, cell_number(value));
    }
}

void add_tree_table(const Tree *tree, bool is_measured, Report *report)
{
    const Column columns[] = {
        { "node", "Top-down Metrics", UNIT_TEXT, .key = true },
        CORE_TYPE_COLUMN,
        { "parent", "Parent", UNIT_TEXT, .detail = true },
        { "depth", "Depth", UNIT_ID, .detail = true },
        { "share", "Bound", UNIT_RATIO, METHOD_COUNTED, .meaning = "The share of all slots." },
        { "mark", "", UNIT_TEXT, .meaning = "◀ marks the path to the bottleneck." },
        coverage_column(tree->nodes),
        { "sample_event", "Preferred Sampling Event", UNIT_TEXT, .if_room = true,
          .meaning = "The event whose samples show where it arises." },
        { "on_path", "On the path", UNIT_FLAG, .detail = true },
        { "approximate", "Approximate", UNIT_FLAG, .detail = true },
        IMPOSSIBLE_COLUMN,
        { "meaning", "Meaning", UNIT_TEXT, .detail = true },
        { "missing", "Why missing", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "tree", "Pipeline slots", VIEW_TREE, columns);
    table->meaning = "A slot is the room for one operation in one cycle. A node's children divide its share.";
    table->text_rows = G_MAXUINT;
    POINTERS_FOR_EACH(const Node, node, tree->nodes)
        if (is_measured && node->is_chosen)
            TABLE_ADD_ROW(table, cell_text(node->name), cell_text(node->core_type),
                          cell_text(node->parent ? node->parent->name : NULL), cell_count(node->depth),
                          cell_number(node->figure.value), mark_of(node), cell_number(node->figure.coverage),
                          cell_text(node_text(node, "sample")), cell_number(node->is_on_path),
                          cell_number(node->is_approximate), cell_number(node->figure.is_impossible),
                          cell_text(node_text(node, "meaning")), cell_text(node->figure.missing));
}

void add_rates_table(const Tree *tree, Report *report)
{
    if (!nodes_have_values(tree->rates))
        return;
    const Column columns[] = {
        { "metric", "Metric", UNIT_TEXT, .key = true, .detail = true },
        { "title", "Rate", UNIT_TEXT },
        { "value", "Value", UNIT_OF_ROW, METHOD_COUNTED },
        { "unit", "Unit", UNIT_TEXT, .detail = true },
        { "mark", "", UNIT_TEXT },
        coverage_column(tree->rates),
        IMPOSSIBLE_COLUMN,
        { "missing", "Why missing", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Table *table = report_add_table(report, "rates", "Stalls and misses", VIEW_TABLE, columns);
    table->text_rows = G_MAXUINT;
    POINTERS_FOR_EACH(const Node, rate, tree->rates)
        TABLE_ADD_ROW(table, cell_text(rate->metric->name), cell_text(rate->name),
                      cell_number(rate->figure.value), cell_text(unit_name(unit_named(rate->metric->unit))),
                      mark_of(rate), cell_number(rate->figure.coverage),
                      cell_number(rate->figure.is_impossible), cell_text(rate->figure.missing));
}

typedef struct {
    Tree *tree;
    Panel *panel;
    Table *table;
} Timeline;

static void add_window(const Readings *readings, void *context)
{
    Timeline *timeline = context;
    tree_read(timeline->tree, timeline->panel, readings);
    POINTERS_FOR_EACH(const Node, node, timeline->tree->nodes)
        if (!node->parent)
            TABLE_ADD_ROW(timeline->table, cell_duration(readings->from_ns), cell_text(node->name),
                          cell_text(node->core_type),
                          cell_number(node->figure.is_impossible ? NAN : node->figure.value));
}

bool add_timeline_table(const Query *query, Tree *tree, Panel *panel, Report *report, GError **error)
{
    static const Column columns[] = {
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        { "node", "Node", UNIT_TEXT, .key = true },
        CORE_TYPE_COLUMN,
        { "share", "Share of the slots", UNIT_RATIO, METHOD_COUNTED },
        { 0 },
    };
    uint64_t step_ns = readings_step_ns(query->recording, query->from_ns, query->to_ns, TIMELINE_POINTS_MAX);
    if (step_ns >= query->recording->elapsed_ns)
        return true;
    Timeline timeline = { tree, panel,
                          report_add_table(report, "timeline", "Level 1 over time", VIEW_SERIES, columns) };
    timeline.table->text_rows = 0;
    return readings_by_window(query->recording, query->from_ns, query->to_ns, step_ns, add_window, &timeline,
                              error);
}
