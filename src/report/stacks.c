#include "report/stacks.h"

bool stacks_are_in(const Report *report)
{
    const Table *table = report_find_table(report, "stacks");
    return table && table_find_column(table, "self_share") >= 0;
}

static const char *name_of(const Table *table, const char *function, const char *variant)
{
    if (!variant)
        return function;
    return report_printf(table->report, *variant == '(' ? "%s%s" : "%s (%s)", function, variant);
}

GArray *stacks_of(const Report *report)
{
    const Table *table = report_find_table(report, "stacks");
    int self = table_find_column(table, "self_share"), total = table_find_column(table, "total_share"),
        seconds = table_find_column(table, "total_s"), events = table_find_column(table, "total_count"),
        samples = table_find_column(table, "samples"), depth = table_find_column(table, "depth"),
        function = table_find_column(table, "function"), variant = table_find_column(table, "variant"),
        module = table_find_column(table, "module");

    GArray *frames = g_array_sized_new(false, false, sizeof(StackFrame), table_row_count(table));
    g_autoptr(GArray) callers = g_array_new(false, true, sizeof(guint)); // by depth
    for (guint row = 0; row < table_row_count(table); row++) {
        const Cell *cells = table_row(table, row);
        guint level = (guint)cells[depth].number;
        g_array_set_size(callers, level + 2);
        g_array_index(callers, guint, level + 1) = row + 1;

        double own_part = cells[self].number > 0 ? cells[self].number / cells[total].number : 0;
        StackFrame frame = {
            .function = name_of(table, cells[function].text, cells[variant].text),
            .module = cells[module].text,
            .parent = g_array_index(callers, guint, level),
            .samples = cells[samples].number,
            .seconds = own_part * cells[seconds].number,
            .events = own_part * cells[events].number,
        };
        if (frame.parent)
            g_array_index(frames, StackFrame, frame.parent - 1).samples -= frame.samples;
        g_array_append_val(frames, frame);
    }
    return frames;
}
