#include "recording/counted.h"

#include "recording/loops.h"

// A block, with the runs of all its copies.
typedef struct {
    uint64_t start; // in its symbol
    BlockRecord record;
    WorkRecord work; // of one run
    uint64_t runs, traced_runs;
    WorkRecord total; // of all runs. Copies differ in whether masked work is part of theirs
} Piece;

typedef struct {
    const Recording *recording;
    ThreadFilter *accepts;
    void *context;
    uint64_t *runs; // by block
    IntMap times;   // (frame, kind) to 1 more than its index
    Counted *counted;
} Reader;

enum { WORK_FIELDS = sizeof(WorkRecord) / sizeof(uint64_t) };

void work_add(WorkRecord *sum, const WorkRecord *work, uint64_t times)
{
    uint64_t sums[WORK_FIELDS], amounts[WORK_FIELDS];
    memcpy(sums, sum, sizeof sums);
    memcpy(amounts, work, sizeof amounts);
    for (size_t i = 0; i < WORK_FIELDS; i++)
        sums[i] += amounts[i] * times;
    memcpy(sum, sums, sizeof sums);
}

// Takes away as much of `wanted` as there is, and returns that.
static WorkRecord work_take(WorkRecord *work, WorkRecord wanted)
{
    uint64_t held[WORK_FIELDS], taken[WORK_FIELDS];
    memcpy(held, work, sizeof held);
    memcpy(taken, &wanted, sizeof taken);
    for (size_t i = 0; i < WORK_FIELDS; i++)
        taken[i] = MIN(taken[i], held[i]);
    memcpy(&wanted, taken, sizeof taken);
    work_add(work, &wanted, UINT64_MAX);
    return wanted;
}

static bool is_wanted(const Reader *reader, Id thread)
{
    return !reader->accepts || reader->accepts(recording_thread(reader->recording, thread), reader->context);
}

static void add_runs(const void *record, void *context)
{
    const BlockRunsRecord *runs = record;
    Reader *reader = context;
    if (runs->block && is_wanted(reader, runs->thread))
        reader->runs[runs->block] += runs->runs;
}

static void add_time(const void *record, void *context)
{
    const BlockTimeRecord *sample = record;
    Reader *reader = context;
    if (sample->kind >= TIME_KIND_COUNT || !is_wanted(reader, sample->thread))
        return;
    GArray *times = reader->counted->times;
    uint64_t key = int_map_pair(sample->frame, sample->kind), number = int_map_get(&reader->times, key);
    if (!number) {
        g_array_append_vals(times, &(CountedTime){ sample->frame, sample->kind }, 1);
        int_map_set(&reader->times, key, number = times->len);
    }
    CountedTime *time = &g_array_index(times, CountedTime, number - 1);
    time->samples++;
    time->time_ns += sample->weight;
    reader->counted->time_ns[sample->kind] += sample->weight;
}

// The last comes first, and of those that start together the shortest.
static int compare_backwards(const void *a, const void *b)
{
    const Piece *first = a, *second = b;
    return first->start != second->start ? COMPARE(second->start, first->start)
                                         : COMPARE(first->record.size, second->record.size);
}

static const BlockRecord *block_record(const Recording *recording, Id id)
{
    return &g_array_index(recording->records[RECORD_BLOCK], BlockRecord, id);
}

// `next` leads from each block to another of its symbol.
static void list_pieces(const Recording *recording, const uint64_t *runs, Id id, const Id *next,
                        GArray *pieces)
{
    for (g_array_set_size(pieces, 0); id; id = next[id]) {
        const BlockRecord *block = block_record(recording, id);
        Piece piece = {
            recording_frame(recording, block->frame)->offset,
            *block,
            g_array_index(recording->records[RECORD_WORK], WorkRecord, block->work),
            runs[id],
            block->flags & BLOCK_IS_TRACED ? runs[id] : 0,
        };
        work_add(&piece.total, &piece.work, piece.runs);
        g_array_append_val(pieces, piece);
    }
    g_array_sort(pieces, compare_backwards);
}

static uint64_t end_of(const Piece *piece)
{
    return piece->start + piece->record.size;
}

// If the pieces from `next` backwards to `first` begin with some that make up the end of this one, gives them
// that.
static void cut_tail(Piece *piece, Piece *first, Piece *next)
{
    if (next->start >= end_of(piece))
        return;
    Piece *last = next;
    while (end_of(last) < end_of(piece) && last > first && last[-1].start == end_of(last))
        last--;
    if (end_of(last) != end_of(piece))
        return;
    for (Piece *tail = last; tail <= next; tail++) {
        WorkRecord moved = work_take(&piece->work, tail->work);
        work_add(&piece->total, &moved, -piece->runs);
        work_add(&tail->total, &moved, piece->runs);
        tail->runs += piece->runs;
        tail->traced_runs += piece->traced_runs;
    }
    piece->record = (BlockRecord){ piece->record.frame, piece->record.frame,
                                   (uint32_t)(next->start - piece->start), BLOCK_GOES_ON };
}

// Code that was entered at several places has been copied in blocks that overlap. The result is in forward
// order.
static void separate(const GArray *pieces, GArray *apart)
{
    Piece *kept = (Piece *)g_array_set_size(apart, pieces->len)->data;
    guint count = 0;
    ARRAY_FOR_EACH(Piece, piece, pieces) {
        if (!piece->record.size)
            continue;
        guint later = count;
        while (later && kept[later - 1].start == piece->start)
            later--;
        if (later)
            cut_tail(piece, kept, &kept[later - 1]);
        while (later < count && kept[later].record.size != piece->record.size)
            later++;
        if (later == count) {
            kept[count++] = *piece;
        } else {
            work_add(&kept[later].total, &piece->total, 1);
            kept[later].runs += piece->runs;
            kept[later].traced_runs += piece->traced_runs;
        }
    }
    for (guint low = 0, high = count; low + 1 < high; low++) {
        Piece swapped = kept[low];
        kept[low] = kept[--high];
        kept[high] = swapped;
    }
    g_array_set_size(apart, count);
}

static void add_edge(GArray *edges, const Piece *pieces, uint32_t count, uint32_t from, uint64_t start)
{
    uint32_t low = 0;
    for (uint32_t left = count; left > 1; left -= left / 2)
        low += pieces[low + left / 2].start <= start ? left / 2 : 0;
    if (pieces[low].start == start)
        g_array_append_vals(edges, &(Edge){ from, low }, 1);
}

// An indirect jump may lead to any block that nothing else leads to, by way of the node `count`.
static GArray *list_edges(const Piece *pieces, uint32_t count)
{
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    for (uint32_t i = 0; i < count; i++) {
        const BlockRecord *block = &pieces[i].record;
        if (block->flags & BLOCK_GOES_ON)
            add_edge(edges, pieces, count, i, end_of(&pieces[i]));
        if (block->flags & BLOCK_BRANCHES)
            add_edge(edges, pieces, count, i, pieces[i].start + (uint64_t)block->target);
        if (block->flags & BLOCK_JUMPS_ANYWHERE)
            g_array_append_vals(edges, &(Edge){ i, count }, 1);
    }
    g_autofree bool *is_reached = g_new0(bool, count + 1);
    ARRAY_FOR_EACH(const Edge, edge, edges)
        is_reached[edge->to] = true;
    for (uint32_t i = 1; is_reached[count] && i < count; i++)
        if (!is_reached[i])
            g_array_append_vals(edges, &(Edge){ count, i }, 1);
    return edges;
}

// Those of one symbol.
static void add_blocks(Counted *counted, const Piece *pieces, uint32_t count)
{
    g_autoptr(GArray) edges = list_edges(pieces, count);
    g_autofree uint64_t *weights = g_new0(uint64_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        weights[i] = pieces[i].runs;
    g_autofree Nesting *nestings = loops_find(count + 1, weights, edges);
    g_autofree uint32_t *by_order = g_new(uint32_t, count + 1), *loop_of = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i <= count; i++)
        by_order[nestings[i].order] = i;
    for (uint32_t order = 0; order <= count; order++) {
        uint32_t node = by_order[order], head = nestings[node].head, latch = nestings[node].latch;
        loop_of[node] = head == NODE_NONE ? LOOP_NONE : loop_of[head];
        if (latch == NODE_NONE)
            continue;
        CountedLoop loop = { pieces[node < count ? node : latch].record.frame, loop_of[node],
                             pieces[latch < count ? latch : node].record.last_frame };
        loop_of[node] = counted->loops->len;
        g_array_append_val(counted->loops, loop);
    }
    for (const Piece *piece = pieces; piece < pieces + count; piece++) {
        CountedBlock block = { piece->record.frame,        piece->record.last_frame,
                               loop_of[piece - pieces],    piece->runs,
                               .size = piece->record.size, .traced_runs = piece->traced_runs };
        block.work = piece->total;
        g_array_append_val(counted->blocks, block);
    }
}

CountedBlock *counted_block_at(const Counted *counted, const Recording *recording, Id id)
{
    const FrameRecord *frame = recording_frame(recording, id), *start;
    const guint *starts = counted->symbol_starts;
    guint low = starts ? starts[frame->symbol] : 0;
    for (guint high = starts ? starts[frame->symbol + 1] : counted->blocks->len; low < high;) {
        guint middle = low + (high - low) / 2;
        start = recording_frame(recording, g_array_index(counted->blocks, CountedBlock, middle).frame);
        if (start->symbol != frame->symbol ? start->symbol < frame->symbol : start->offset <= frame->offset)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || !id)
        return NULL;
    CountedBlock *block = &g_array_index(counted->blocks, CountedBlock, low - 1);
    start = recording_frame(recording, block->frame);
    bool reaches = frame->offset - start->offset < block->size ||
                   frame->offset <= recording_frame(recording, block->last_frame)->offset;
    return start->symbol == frame->symbol && reaches ? block : NULL;
}

static void add_string_rounds(const Counted *counted, const Recording *recording, const GArray *pieces)
{
    ARRAY_FOR_EACH(const Piece, rounds, pieces) {
        CountedBlock *block =
            rounds->record.size ? NULL : counted_block_at(counted, recording, rounds->record.frame);
        if (block)
            work_add(&block->work, &rounds->work, rounds->runs);
    }
}

// A symbol at a time, as its pieces then stay in the cache.
static void add_all_blocks(Counted *counted, const Recording *recording, const uint64_t *runs)
{
    Id symbol_limit = recording_id_limit(recording, RECORD_SYMBOL),
       limit = recording_id_limit(recording, RECORD_BLOCK);
    g_autofree Id *first = g_new0(Id, symbol_limit), *next = g_new(Id, limit);
    for (Id id = limit; --id > 0;) {
        if (!runs[id])
            continue;
        Id symbol = recording_frame(recording, block_record(recording, id)->frame)->symbol;
        next[id] = first[symbol];
        first[symbol] = id;
    }
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(Piece)),
                      apart = g_array_new(false, false, sizeof(Piece));
    counted->symbol_starts = g_new0(guint, symbol_limit + 1);
    for (Id symbol = 0; symbol < symbol_limit; symbol++) {
        list_pieces(recording, runs, first[symbol], next, pieces);
        separate(pieces, apart);
        if (apart->len)
            add_blocks(counted, (const Piece *)apart->data, apart->len);
        counted->symbol_starts[symbol + 1] = counted->blocks->len;
        add_string_rounds(counted, recording, pieces);
    }
}

static void place_times(Counted *counted, const Recording *recording)
{
    ARRAY_FOR_EACH(CountedTime, time, counted->times) {
        const CountedBlock *block = counted_block_at(counted, recording, time->frame);
        time->loop = block && time->kind != TIME_NATIVE ? block->loop : LOOP_NONE;
        if (block && time->kind == TIME_COUNTED && block->traced_runs && block->traced_runs < block->runs)
            time->time_ns = (uint64_t)MIN((double)time->time_ns * (double)block->runs /
                                              (double)(block->runs - block->traced_runs),
                                          1e18);
    }
}

Counted *counted_read(Recording *recording, uint64_t from_ns, uint64_t to_ns, ThreadFilter *accepts,
                      void *context, GError **error)
{
    g_autoptr(Counted) counted = g_new(Counted, 1);
    *counted = (Counted){
        g_array_sized_new(false, false, sizeof(CountedBlock), recording_id_limit(recording, RECORD_BLOCK)),
        g_array_new(false, false, sizeof(CountedLoop)), g_array_new(false, false, sizeof(CountedTime))
    };
    g_autofree uint64_t *runs = g_new0(uint64_t, recording_id_limit(recording, RECORD_BLOCK));
    Reader reader = { recording, accepts, context, runs, .counted = counted };
    bool is_read = recording_read(recording, RECORD_BLOCK_RUNS, from_ns, to_ns, add_runs, &reader, error) &&
                   recording_read(recording, RECORD_BLOCK_TIME, from_ns, to_ns, add_time, &reader, error);
    int_map_clear(&reader.times);
    if (!is_read)
        return NULL;
    add_all_blocks(counted, recording, runs);
    place_times(counted, recording);
    return g_steal_pointer(&counted);
}

void counted_free(Counted *counted)
{
    g_array_unref(counted->blocks);
    g_array_unref(counted->loops);
    g_array_unref(counted->times);
    g_free(counted->symbol_starts);
    g_free(counted);
}
