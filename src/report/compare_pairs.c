#include "report/compare_pairs.h"

#include <string.h>

Pairs pairs_new(const Table *before, const Table *after)
{
    Pairs pairs = { { before, after } };
    for (int side = 0; side < SIDES; side++) {
        guint count = table_row_count(pairs.tables[side]);
        pairs.partners[side] = g_new(guint, count);
        for (guint row = 0; row < count; row++)
            pairs.partners[side][row] = NO_ROW;
    }
    return pairs;
}

void pairs_clear(Pairs *pairs)
{
    g_free(pairs->partners[BEFORE]);
    g_free(pairs->partners[AFTER]);
}

void pairs_join(Pairs *pairs, guint before_row, guint after_row)
{
    pairs->partners[BEFORE][before_row] = after_row;
    pairs->partners[AFTER][after_row] = before_row;
}

typedef struct {
    guint row;
    double rank;
} Single;

static int lower_rank_first(const void *a, const void *b)
{
    return COMPARE(((const Single *)a)->rank, ((const Single *)b)->rank);
}

static GArray *singles_of(const Pairs *pairs, int side, const char *rank_id)
{
    const Table *table = pairs->tables[side];
    GArray *singles = g_array_new(false, false, sizeof(Single));
    for (guint row = 0; row < table_row_count(table); row++)
        if (pairs->partners[side][row] == NO_ROW)
            g_array_append_vals(
                singles, &(Single){ row, rank_id ? fmax(table_cell(table, row, rank_id).number, 0) : 0 }, 1);
    g_array_sort(singles, lower_rank_first);
    return singles;
}

void pairs_match(Pairs *pairs, KeyMaker *make_key, const void *context, const char *rank_id)
{
    // A key to the queue of the rows before that have it.
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autoptr(GString) key = g_string_new(NULL);
    for (int side = 0; side < SIDES; side++) {
        g_autoptr(GArray) singles = singles_of(pairs, side, rank_id);
        ARRAY_FOR_EACH(const Single, single, singles) {
            make_key(pairs->tables[side], single->row, g_string_truncate(key, 0), context);
            GQueue *queue = g_hash_table_lookup(waiting, key->str);
            if (side == BEFORE && key->len) {
                if (!queue)
                    g_hash_table_insert(waiting, g_strdup(key->str), queue = g_queue_new());
                g_queue_push_tail(queue, GUINT_TO_POINTER(single->row));
            } else if (queue && queue->length) {
                pairs_join(pairs, GPOINTER_TO_UINT(g_queue_pop_head(queue)), single->row);
            }
        }
    }
}

// The byte after each cell is in no UTF-8.
void key_add(GString *key, Cell cell)
{
    if (cell.text)
        g_string_append(key, cell.text);
    else if (!cell_is_missing(cell))
        g_string_append_printf(key, "%a", cell.number);
    g_string_append_c(key, cell.text ? '\xff' : '\xfe');
}
