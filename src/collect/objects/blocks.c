#include "collect/objects/blocks.h"

#include "base/int_map.h"
#include "collect/proc.h"

// A writer that was killed never finishes its event.
#define PATIENCE_NS (500 * NS_PER_MS)
#define SWEEP_PERIOD_NS (5 * NS_PER_S)

typedef struct {
    Block block;
    bool is_inherited; // from the parent, and so freed without a word
} Logged;

typedef struct {
    uint32_t number, parent;
    uint64_t started_ns;
    GSequence *logged; // of Logged *, by address and free of overlaps
    bool is_gone;
} Program;

struct Blocks {
    const HeapTable *table;
    Writer *writer;
    uint64_t time_ns;
    uint64_t events_read;
    uint64_t stuck_ns, swept_ns;
    GHashTable *programs; // by pid
    IntMap leaves;        // a key to 1 more than the leaf's index
    uint32_t leaves_read;
    Block small;
};

static void program_free(void *program)
{
    g_sequence_free(((Program *)program)->logged);
    g_free(program);
}

Blocks *blocks_new(const HeapTable *table, Writer *writer)
{
    Blocks *blocks = g_new(Blocks, 1);
    *blocks = (Blocks){ table, writer, .programs = g_hash_table_new_full(NULL, NULL, NULL, program_free) };
    return blocks;
}

void blocks_free(Blocks *blocks)
{
    g_hash_table_unref(blocks->programs);
    int_map_clear(&blocks->leaves);
    g_free(blocks);
}

static int by_end(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(((const Block *)a)->end, ((const Block *)b)->end);
}

static GSequenceIter *first_ending_after(const Program *program, uint64_t address)
{
    return g_sequence_search(program->logged, &(Block){ .end = address }, by_end, NULL);
}

static Logged *logged_at(GSequenceIter *place)
{
    return g_sequence_iter_is_end(place) ? NULL : g_sequence_get(place);
}

// Returns the place of what follows.
static GSequenceIter *remove_between(Program *program, uint64_t start, uint64_t end)
{
    GSequenceIter *first = first_ending_after(program, start), *past = first;
    while (logged_at(past) && logged_at(past)->block.start < end)
        past = g_sequence_iter_next(past);
    if (first != past)
        g_sequence_remove_range(first, past);
    return past;
}

static Logged *logged_new(Block block, bool is_inherited)
{
    Logged *logged = g_new(Logged, 1);
    *logged = (Logged){ { block.start, block.end, block.caller, block.event }, is_inherited };
    return logged;
}

static void inherit(void *parents, void *sequence)
{
    g_sequence_append(sequence, logged_new(((const Logged *)parents)->block, true));
}

static gboolean has_number(G_GNUC_UNUSED void *pid, void *program, void *number)
{
    return ((const Program *)program)->number == GPOINTER_TO_UINT(number);
}

static Program *program_of(Blocks *blocks, const HeapEvent *event)
{
    Program *program = g_hash_table_lookup(blocks->programs, GUINT_TO_POINTER(event->pid));
    if (program && program->number == event->program)
        return program;
    program = g_new(Program, 1);
    *program = (Program){ event->program, event->kind == HEAP_STARTED ? (uint32_t)event->start : 0,
                          event->time_ns, g_sequence_new(g_free) };
    const Program *parent =
        program->parent ? g_hash_table_find(blocks->programs, has_number, GUINT_TO_POINTER(program->parent))
                        : NULL;
    if (parent)
        g_sequence_foreach(parent->logged, inherit, program->logged);
    g_hash_table_insert(blocks->programs, GUINT_TO_POINTER(event->pid), program);
    return program;
}

static void replay(Blocks *blocks, const HeapEvent *event, uint64_t number)
{
    Program *program = program_of(blocks, event);
    Block block = { event->start, event->start + MAX(event->size, 1), event->caller,
                    event->kind == HEAP_ALLOCATED_WITH_STACK ? number : 0 };
    if (event->kind == HEAP_STARTED || block.end < block.start)
        return;
    GSequenceIter *place = remove_between(program, block.start, block.end);
    if (event->kind != HEAP_FREED)
        g_sequence_insert_before(place, logged_new(block, false));
}

// Blocks that come and go so fast are not the huge ones.
static void forget_lesser_blocks(G_GNUC_UNUSED void *pid, void *program, G_GNUC_UNUSED void *context)
{
    for (GSequenceIter *place = g_sequence_get_begin_iter(((Program *)program)->logged), *next;
         logged_at(place); place = next) {
        next = g_sequence_iter_next(place);
        if (logged_at(place)->block.end - logged_at(place)->block.start < HUGE_BLOCK_BYTES)
            g_sequence_remove(place);
    }
}

static void skip_overwritten(Blocks *blocks, uint64_t events)
{
    blocks->events_read = events - HEAP_EVENTS / 2;
    g_hash_table_foreach(blocks->programs, forget_lesser_blocks, NULL);
    writer_note(blocks->writer, "Heap blocks came and went too fast to follow them all. Some have no names.");
}

// Its last samples may be still to come when a process is first found to be gone.
static gboolean is_over(void *pid, void *value, G_GNUC_UNUSED void *context)
{
    Program *program = value;
    bool was_gone = program->is_gone;
    program->is_gone = proc_is_gone(GPOINTER_TO_INT(pid));
    return was_gone && program->is_gone;
}

// False if the next event is not due, or not yet written.
static bool read_event(Blocks *blocks)
{
    uint64_t number = blocks->events_read + 1;
    const HeapLogEntry *entry = &blocks->table->log[number % HEAP_EVENTS];
    bool is_written = entry->number == number;
    HeapEvent event = entry->event;
    atomic_thread_fence(memory_order_acquire);
    if (is_written && entry->number == number) {
        if (event.time_ns > blocks->time_ns)
            return false;
        replay(blocks, &event, number);
    } else {
        blocks->stuck_ns = blocks->stuck_ns ? blocks->stuck_ns : monotonic_ns();
        if (monotonic_ns() < blocks->stuck_ns + PATIENCE_NS)
            return false;
    }
    blocks->stuck_ns = 0;
    blocks->events_read = number;
    return true;
}

void blocks_advance(Blocks *blocks, uint64_t time_ns)
{
    if (time_ns <= blocks->time_ns)
        return;
    blocks->time_ns = time_ns;
    uint64_t events = blocks->table->events;
    if (events > blocks->events_read && events - blocks->events_read > HEAP_EVENTS)
        skip_overwritten(blocks, events);
    while (blocks->events_read < events && read_event(blocks))
        continue;
    if (time_ns > blocks->swept_ns + SWEEP_PERIOD_NS) {
        g_hash_table_foreach_remove(blocks->programs, is_over, NULL);
        blocks->swept_ns = time_ns;
    }
}

// A leaf gets its key a moment after it is counted, or never.
static const HeapLeaf *find_leaf(Blocks *blocks, uint64_t key)
{
    enum { UNSETTLED = 16 };
    const HeapTable *table = blocks->table;
    uint64_t found = int_map_get(&blocks->leaves, key);
    uint32_t used = found ? 0 : table->leaves_used;
    for (uint32_t index = blocks->leaves_read; index < MIN(used, HEAP_LEAVES); index++) {
        uint64_t other = table->leaf_keys[index];
        if (other)
            int_map_set(&blocks->leaves, other, index + 1);
        found = other == key ? index + 1 : found;
        if (index == blocks->leaves_read && (other || index + UNSETTLED < used))
            blocks->leaves_read++;
    }
    return found ? &table->leaves[found - 1] : NULL;
}

static void narrow(uint64_t bounds[2], uint64_t start, uint64_t end)
{
    bounds[0] = MAX(bounds[0], start);
    bounds[1] = MIN(bounds[1], end);
}

static Block *find_small(Blocks *blocks, uint32_t program, uint64_t address, uint64_t time_ns,
                         uint64_t bounds[2])
{
    // No reader lags by so many ticks, so a change that seems later is an old one whose count has wrapped.
    enum { LAG_TICKS_MAX = 256 };
    const HeapLeaf *leaf = find_leaf(blocks, heap_leaf_key(program, address));
    int shift = leaf ? GRAIN_SHIFT : LEAF_SHIFT;
    uint64_t start = address >> shift << shift, end = start + (UINT64_C(1) << shift);
    narrow(bounds, start, end);
    uint16_t call = leaf ? leaf->calls[heap_leaf_offset(address) >> GRAIN_SHIFT] : CALL_NONE;
    if (call == CALL_NONE || call >= HEAP_CALLS)
        return NULL;
    uint16_t changed_at = leaf->changed_at[heap_leaf_offset(address) >> CHANGE_SHIFT];
    bool has_changed = changed_at && (uint16_t)(changed_at + 1 - (time_ns >> TICK_SHIFT)) < LAG_TICKS_MAX;
    blocks->small = (Block){ start, end, has_changed ? 0 : blocks->table->calls[call] };
    return &blocks->small;
}

Block *blocks_find(Blocks *blocks, uint32_t pid, uint64_t address, uint64_t bounds[2])
{
    const Program *program = g_hash_table_lookup(blocks->programs, GUINT_TO_POINTER(pid));
    if (!program)
        return NULL;
    GSequenceIter *place = first_ending_after(program, address);
    Logged *next = logged_at(place);
    bool is_inside = next && next->block.start <= address;
    if (is_inside && !next->is_inherited)
        return &next->block;
    Block *small = find_small(blocks, program->number, address, blocks->time_ns, bounds);
    if (small || is_inside)
        return small ? small : &next->block;
    narrow(bounds, g_sequence_iter_is_begin(place) ? 0 : logged_at(g_sequence_iter_prev(place))->block.end,
           next ? next->block.start : UINT64_MAX);
    return program->parent ? find_small(blocks, program->parent, address, program->started_ns, bounds) : NULL;
}
