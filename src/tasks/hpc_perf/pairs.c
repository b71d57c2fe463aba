// Messages by size, and by the ranks at their ends.
#include "tasks/hpc_perf/tables.h"

// More ranks than this are drawn in blocks.
enum { MATRIX_SIDE_MAX = 128, BLOCKS = 64 };

typedef struct {
    guint source, target;
    uint64_t messages, bytes;
} Pair;

typedef struct {
    GArray *all;    // of Pair
    IntMap indexes; // by source and target: 1 more than an index of those
} Pairs;

static void pairs_add(Pairs *pairs, Pair pair)
{
    Pair *sum = int_map_element(&pairs->indexes, int_map_pair(pair.source, pair.target), pairs->all,
                                &(Pair){ pair.source, pair.target });
    sum->messages += pair.messages;
    sum->bytes += pair.bytes;
}

static int more_bytes_first(const void *a, const void *b)
{
    const Pair *first = a, *second = b;
    return first->bytes != second->bytes ? COMPARE(second->bytes, first->bytes)
                                         : COMPARE(int_map_pair(first->source, first->target),
                                                   int_map_pair(second->source, second->target));
}

// A rank goes by the first of its block.
static GArray *sum_pairs(const World *world, const Args *args, guint block)
{
    Pairs pairs = { g_array_new(false, false, sizeof(Pair)) };
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        ARRAY_FOR_EACH(const PeerSum, sum, rank->peers) {
            const Rank *peer = world_rank(world, sum->peer);
            if (sum->peer == RANK_NONE) {
                report_add_note(world->report,
                                "Messages to processes outside MPI_COMM_WORLD are in no pair.");
            } else if (rank_is_chosen(rank, args) || (peer && rank_is_chosen(peer, args))) {
                guint own = rank->number - rank->number % block, other = sum->peer - sum->peer % block;
                pairs_add(&pairs, (Pair){ sum->is_inward ? other : own, sum->is_inward ? own : other,
                                          sum->messages, sum->bytes });
            }
        }
    }
    int_map_clear(&pairs.indexes);
    g_array_sort(pairs.all, more_bytes_first);
    return pairs.all;
}

static Table *add_matrix(const World *world, const Args *args, const char *id, const char *title, guint block)
{
    static const Column columns[] = {
        { "source", "From rank", UNIT_ID, .key = true },
        { "target", "To rank", UNIT_ID, .key = true },
        { "bytes", "Bytes", UNIT_BYTES, METHOD_COUNTED },
        { "messages", "Messages", UNIT_COUNT, METHOD_COUNTED },
        { 0 },
    };
    View view = world->size / block > MATRIX_SIDE_MAX ? VIEW_TABLE : VIEW_MATRIX;
    Table *table = report_add_table(world->report, id, title, view, columns);
    g_autoptr(GArray) pairs = sum_pairs(world, args, block);
    ARRAY_FOR_EACH(const Pair, pair, pairs)
        TABLE_ADD_ROW(table, cell_count(pair->source), cell_count(pair->target), cell_count(pair->bytes),
                      cell_count(pair->messages));
    return table;
}

static void add_sizes_table(const World *world)
{
    static const Column columns[] = {
        { "least_bytes", "From", UNIT_BYTES, .key = true },
        { "below_bytes", "To under", UNIT_BYTES, .key = true },
        { "messages", "Messages", UNIT_COUNT, METHOD_COUNTED },
        { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .meaning = "Of all messages." },
        { "bytes", "Bytes", UNIT_BYTES, METHOD_COUNTED },
        { 0 },
    };
    Table *table = report_add_table(world->report, "sizes", "Message sizes", VIEW_TABLE, columns);
    table->meaning = "Of point-to-point messages.";
    double all = 0;
    for (int bits = 0; bits < SIZE_CLASSES; bits++)
        all += (double)world->sizes[bits].messages;
    for (int bits = 0; bits < SIZE_CLASSES; bits++) {
        const SizeSum *size = &world->sizes[bits];
        if (size->messages)
            TABLE_ADD_ROW(table, cell_number(floor(ldexp(1, bits - 1))), cell_number(ldexp(1, bits)),
                          cell_count(size->messages), cell_number((double)size->messages / all),
                          cell_count(size->bytes));
    }
}

void add_pair_tables(const World *world, const Args *args)
{
    Table *table = add_matrix(world, args, "pairs", "Messages between ranks", 1);
    table->meaning =
        "Point-to-point and one-sided transfers, in the direction of the data. Collectives are not in it.";
    table->text_rows = TEXT_ROWS;
    if (table->view != VIEW_MATRIX) {
        guint block = (world->size + BLOCKS - 1) / BLOCKS;
        table = add_matrix(world, args, "blocks", "Messages between blocks", block);
        table->meaning =
            report_printf(world->report, "The same for blocks of %u ranks, each under its first.", block);
        table->text_rows = 0;
    }
    add_sizes_table(world);
}
