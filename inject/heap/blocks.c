#include "inject/common/next.h"
#include "inject/heap/heap.h"

#include <time.h>

enum {
    LOGGED_BYTES = 4096,
    FIRST_BLOCKS = 4,
    PROBES_MAX = 16,
    DIRECTORY_BITS = 14,
    LEAF_BITS = 16,
};

static HeapTable *table;
static uint32_t program, pid;
// Each has the span of a leaf, above 1 more than its index.
static _Atomic uint64_t directory[1 << DIRECTORY_BITS];
static uint8_t blocks_logged[HEAP_CALLS];
static __thread bool is_sending;

// The version passes over those of sanitizers, which allocate before they can tell the time.
OWN_CALL static void read_clock(clockid_t clock, struct timespec *now)
{
    ((__typeof__(clock_gettime) *)NEXT_NAMED("clock_gettime", "GLIBC_2.17"))(clock, now);
}

static uint64_t time_ns_by(clockid_t clock)
{
    struct timespec now = { 0 };
    read_clock(clock, &now);
    return ns_of(now);
}

__attribute__((noinline)) static bool send_stack(uint64_t number, size_t size)
{
    _Atomic int32_t *left = &table->stacks_left[size >= HUGE_BLOCK_BYTES];
    Message *message = LOAD(*left) > 0 && !is_sending ? message_claim(MESSAGE_SAMPLE) : NULL;
    if (!message)
        return false;
    is_sending = true;
    --*left;
    message->head.details[0] = number;
    message_mark(&message->head, stack_mark());
    message_send_with_stack(message);
    is_sending = false;
    return true;
}

__attribute__((noinline)) static void log_event(HeapEventKind kind, uint64_t start, uint64_t size,
                                                uint64_t caller)
{
    uint64_t time_ns = time_ns_by(CLOCK_MONOTONIC), number = ++table->events;
    if (kind == HEAP_ALLOCATED && send_stack(number, size))
        kind = HEAP_ALLOCATED_WITH_STACK;
    HeapLogEntry *entry = &table->log[number % HEAP_EVENTS];
    STORE(entry->number, 0);
    atomic_thread_fence(memory_order_release);
    entry->event = (HeapEvent){ time_ns, start, size, caller, pid, program, kind };
    RELEASE(entry->number, number);
}

void blocks_begin(void)
{
    uint32_t parent = program;
    for (size_t i = 0; parent && i < sizeof directory / sizeof *directory; i++)
        if (LOAD(directory[i]))
            STORE(directory[i], 0);
    if (!(table = library_is_active() ? library_table() : NULL))
        return;
    program = ++table->programs;
    pid = (uint32_t)library.pid;
    log_event(HEAP_STARTED, parent, 0, 0);
}

// The place of the address's leaf in the directory, or the free one where it belongs.
static inline _Atomic uint64_t *place_of(uintptr_t address, uint64_t *entry)
{
    uint64_t span = address >> LEAF_SHIFT;
    for (uint64_t at = hash_of(span, DIRECTORY_BITS);; at = (at + 1) % (1 << DIRECTORY_BITS))
        if (!(*entry = LOAD(directory[at])) || *entry >> LEAF_BITS == span)
            return &directory[at];
}

static inline HeapLeaf *find_leaf(uintptr_t address)
{
    uint64_t entry;
    place_of(address, &entry);
    return entry ? &table->leaves[entry % (1 << LEAF_BITS) - 1] : NULL;
}

// The directory has room for twice as many as there are. A leaf that loses a race goes unused.
static HeapLeaf *add_leaf(uintptr_t address)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes a null leaf for a null table.
    uint32_t index = LOAD(table->leaves_used) > HEAP_LEAVES ? HEAP_LEAVES : table->leaves_used++;
    if (index >= HEAP_LEAVES)
        return NULL;
    uint64_t entry, added = address >> LEAF_SHIFT << LEAF_BITS | (index + 1);
    for (_Atomic uint64_t *place; (place = place_of(address, &entry)) && !entry;)
        if (atomic_compare_exchange_strong(place, &entry, added))
            table->leaf_keys[index] = heap_leaf_key(program, address);
    return find_leaf(address);
}

static inline uint16_t call_of(uintptr_t caller)
{
    uint64_t at = hash_of(caller, __builtin_ctz(HEAP_CALLS));
    for (int probe = 0; probe < PROBES_MAX; probe++, at = (at + 1) % HEAP_CALLS) {
        uint64_t known = LOAD(table->calls[at]);
        if (at != CALL_NONE && (known == caller || (!known && atomic_compare_exchange_strong(
                                                                  &table->calls[at], &known, caller))))
            return (uint16_t)at;
    }
    return CALL_NONE;
}

__attribute__((noinline)) static void repaint(uintptr_t start, uintptr_t end, uint16_t call)
{
    uint16_t tick = 0;
    while (start < end) {
        uintptr_t leaf_end = start - heap_leaf_offset(start) + (1 << LEAF_SHIFT);
        HeapLeaf *leaf = find_leaf(start);
        if (!leaf && !(leaf = add_leaf(start)))
            return;
        for (; start < end && start < leaf_end; start += 1 << GRAIN_SHIFT) {
            uint16_t *grain = &leaf->calls[heap_leaf_offset(start) >> GRAIN_SHIFT];
            if (*grain != call && *grain != CALL_NONE) {
                tick = tick ? tick : (uint16_t)(time_ns_by(CLOCK_MONOTONIC_COARSE) >> TICK_SHIFT);
                leaf->changed_at[heap_leaf_offset(start) >> CHANGE_SHIFT] = tick;
            }
            *grain = call;
        }
    }
}

// It looks at four grains at a time, and may read past the last: `changed_at` follows them.
static inline bool is_painted(uintptr_t start, size_t size, uint16_t call)
{
    typedef uint64_t Four __attribute__((aligned(2), may_alias));
    const HeapLeaf *leaf = find_leaf(start);
    if (!leaf || heap_leaf_offset(start) + size > 1 << LEAF_SHIFT)
        return false;
    const Four *grains = (const Four *)&leaf->calls[heap_leaf_offset(start) >> GRAIN_SHIFT];
    uint64_t wanted = call * UINT64_C(0x0001000100010001), last = (size - !!size) >> GRAIN_SHIFT,
             differences = 0;
    for (uint64_t i = 0; i < last / 4; i++)
        differences |= grains[i] ^ wanted;
    return !(differences | (grains[last / 4] ^ wanted) << (3 - last % 4) * 16);
}

// Where a call gets back what it freed, as is usual, nothing is written.
static inline void paint(uintptr_t start, size_t size, uint16_t call)
{
    if (!is_painted(start, size, call))
        repaint(start, start + size, call);
}

void block_allocated(uintptr_t start, size_t size, uintptr_t caller)
{
    if (!table || !start)
        return;
    uint16_t call = call_of(caller);
    if (size < LOGGED_BYTES && blocks_logged[call] >= FIRST_BLOCKS) {
        paint(start, size, call);
        return;
    }
    if (blocks_logged[call] < FIRST_BLOCKS)
        blocks_logged[call]++;
    paint(start, 1, CALL_LOGGED);
    log_event(HEAP_ALLOCATED, start, size, caller);
}

void block_freed(uintptr_t start)
{
    HeapLeaf *leaf = table ? find_leaf(start) : NULL;
    uint16_t *grain = leaf ? &leaf->calls[heap_leaf_offset(start) >> GRAIN_SHIFT] : NULL;
    if (!grain || *grain != CALL_LOGGED)
        return;
    *grain = CALL_NONE;
    log_event(HEAP_FREED, start, 0, 0);
}
