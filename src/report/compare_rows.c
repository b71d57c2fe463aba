#include "report/compare_rows.h"

#include "base/text.h"
#include "report/compare_names.h"

static bool is_task_id(const Column *column)
{
    return g_str_has_suffix(column->id, "pid") || g_str_has_suffix(column->id, "tid");
}

static bool is_place(const Column *column)
{
    return g_str_equal(column->id, "file") || g_str_equal(column->id, "line");
}

typedef struct {
    // Threads get other ids in each run, builds lie in other folders, and edits move lines.
    bool is_lenient;
    bool has_source; // on both sides, so that a line is known by its text
} Round;

static void row_key(const Table *table, guint row, GString *key, const void *context)
{
    const Round *round = context;
    Cell source = round->has_source ? table_cell(table, row, "text") : cell_missing();
    key_add(key, source);
    for (guint i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        Cell cell = table_row(table, row)[i];
        if (!column->key || (round->is_lenient && (is_task_id(column) || (is_place(column) && source.text))))
            continue;
        key_add(key, round->is_lenient && is_place(column) && cell.text ? cell_text(text_basename(cell.text))
                                                                        : cell);
    }
}

// The processes and threads that bear the name of the launched program, which another build may not share.
static void program_key(const Table *table, guint row, GString *key, G_GNUC_UNUSED const void *context)
{
    g_autofree char *program = compare_program_name(table->report);
    const char *name =
        table_cell(table, row, table_find_column(table, "command") >= 0 ? "command" : "name").text;
    if (!name || strncmp(name, program, THREAD_NAME_MAX) != 0)
        return;
    for (guint i = 0; i < table->column_count; i++) {
        Cell cell = table_row(table, row)[i];
        if (table->columns[i].key && !is_task_id(&table->columns[i]))
            key_add(key, cell.text == name ? cell_missing() : cell);
    }
}

static GArray *join_lists(const Table *before, const Table *after)
{
    g_auto(Pairs) pairs = pairs_new(before, after);
    Round round = { .has_source = table_has_values(before, "text") && table_has_values(after, "text") };
    pairs_match(&pairs, row_key, &round, NULL);
    round.is_lenient = true;
    // Namesakes pair in the order in which they were started, or written.
    bool has_tids = table_find_column(after, "tid") >= 0, has_pids = table_find_column(after, "pid") >= 0;
    const char *rank_id = has_tids ? "tid" : has_pids ? "pid" : "line";
    pairs_match(&pairs, row_key, &round, rank_id);
    if (has_tids || has_pids)
        pairs_match(&pairs, program_key, NULL, rank_id);

    GArray *joined = g_array_new(false, false, sizeof(JoinedRow));
    for (guint row = 0; row < table_row_count(after); row++)
        g_array_append_vals(joined, &(JoinedRow){ { pairs.partners[AFTER][row], row } }, 1);
    for (guint row = 0; row < table_row_count(before); row++)
        if (pairs.partners[BEFORE][row] == NO_ROW)
            g_array_append_vals(joined, &(JoinedRow){ { row, NO_ROW } }, 1);
    return joined;
}

// A row is known by its parent and its keys.
static GArray *join_trees(const Table *const *tables)
{
    GArray *joined = g_array_new(false, false, sizeof(JoinedRow));
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) parents = g_array_new(false, true, sizeof(guint)); // by depth
    g_autoptr(GString) key = g_string_new(NULL);
    for (int side = AFTER; side >= BEFORE; side--) {
        for (guint row = 0; row < table_row_count(tables[side]); row++) {
            guint depth = (guint)table_cell(tables[side], row, "depth").number;
            g_array_set_size(parents, depth + 2);
            guint parent = g_array_index(parents, guint, depth);
            g_string_printf(key, "%x", parent);
            row_key(tables[side], row, key, &(Round){ 0 });

            guint found = side == BEFORE ? GPOINTER_TO_UINT(g_hash_table_lookup(known, key->str)) : 0;
            if (!found || g_array_index(joined, JoinedRow, found - 1).rows[side] != NO_ROW)
                found = g_array_append_vals(joined, &(JoinedRow){ { NO_ROW, NO_ROW }, parent }, 1)->len;
            if (side == AFTER)
                g_hash_table_insert(known, g_strdup(key->str), GUINT_TO_POINTER(found));
            g_array_index(joined, JoinedRow, found - 1).rows[side] = row;
            g_array_index(parents, guint, depth + 1) = found;
        }
    }
    return joined;
}

GArray *compare_join_rows(const Table *before, const Table *after)
{
    bool is_tree = after->view == VIEW_TREE || after->view == VIEW_FLAME;
    return is_tree ? join_trees((const Table *const[]){ before, after }) : join_lists(before, after);
}
