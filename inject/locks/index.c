// Both tables here are the process's own, and take memory only where they are written.
#include "inject/locks/locks.h"

_Atomic uint32_t index_chains[1 << INDEX_BITS];
static _Atomic bool index_is_used;

// Where locks were initialised. When a row is full, one is forgotten, and is named by its first wait.
enum { ORIGIN_BITS = 15, ORIGIN_WAYS = 4 };

#define GUARDS (UINT64_C(1) << 63)

typedef struct {
    _Atomic uintptr_t address;
    _Atomic uintptr_t made_by; // with GUARDS for a semaphore that starts above 0
} Origin;

static _Alignas(64) Origin origins[1 << ORIGIN_BITS][ORIGIN_WAYS];

static Origin *find_origin(uintptr_t address)
{
    Origin *row = origins[hash_of(address, ORIGIN_BITS)];
    for (Origin *origin = row; origin < row + ORIGIN_WAYS; origin++)
        if (LOAD(origin->address) == address)
            return origin;
    return NULL;
}

static Origin *add_origin(uintptr_t address)
{
    Origin *row = origins[hash_of(address, ORIGIN_BITS)];
    for (Origin *origin = row; origin < row + ORIGIN_WAYS; origin++)
        if (!LOAD(origin->address) &&
            atomic_compare_exchange_strong(&origin->address, &(uintptr_t){ 0 }, address))
            return origin;
    row += random_bits() % ORIGIN_WAYS;
    STORE(row->address, address);
    return row;
}

void index_note_made(uintptr_t address, uintptr_t caller, bool guards)
{
    Lock *earlier = index_find((void *)address);
    if (earlier)
        STORE(earlier->is_retired, true);
    Origin *origin = find_origin(address);
    if (caller)
        STORE((origin ? origin : add_origin(address))->made_by, caller | (guards ? GUARDS : 0));
    else if (origin)
        STORE(origin->address, 0);
}

void index_note_signals(uintptr_t address)
{
    const Origin *origin = find_origin(address);
    uintptr_t made_by = origin ? LOAD(origin->made_by) : 0;
    if (made_by & GUARDS)
        index_note_made(address, made_by & ~GUARDS, false);
}

// A lock that is made again and again in one place keeps its entry.
static Lock *revive(uint32_t at, uintptr_t address, Kind kind, uintptr_t made_by)
{
    for (Lock *lock; at; at = lock->next) {
        lock = &program.table->locks[at];
        if (lock->address == address && lock->kind == kind && lock->made_by == made_by) {
            STORE(lock->is_retired, false);
            return lock;
        }
    }
    return NULL;
}

static Lock *claim(void)
{
    LockTable *table = program.table;
    uint32_t at = table->locks_used < TABLE_LOCKS_MAX ? table->locks_used++ : TABLE_LOCKS_MAX;
    return at < TABLE_LOCKS_MAX ? &table->locks[at] : NULL;
}

Lock *index_enter(uintptr_t address, Kind kind, uintptr_t caller)
{
    Lock *lock = index_find((void *)address), *added = NULL;
    if (lock && (lock->kind == kind || (lock->kind == KIND_SEMAPHORE && kind == KIND_SIGNAL)))
        return lock;
    if (lock)
        STORE(lock->is_retired, true);
    const Origin *origin = kind == KIND_FUTEX ? NULL : find_origin(address);
    uintptr_t made_by = origin ? LOAD(origin->made_by) : 0;
    kind = made_by & GUARDS && kind == KIND_SIGNAL ? KIND_SEMAPHORE : kind;
    made_by &= ~GUARDS;

    index_is_used = true;
    _Atomic uint32_t *chain = &index_chains[hash_of(address, INDEX_BITS)];
    for (uint32_t first = *chain; !(lock = revive(first, address, kind, made_by));) {
        if (!added && !(added = claim()))
            return &program.table->locks[kind];
        *added = (Lock){ address, first, kind, .pid = (uint32_t)library.pid, made_by, caller };
        added->program = program.number;
        if (atomic_compare_exchange_strong(chain, &first, (uint32_t)(added - program.table->locks)))
            return added;
    }
    return lock;
}

void index_clear(void)
{
    for (size_t i = 0; index_is_used && i < 1 << WOKEN_BITS; i++)
        if (LOAD(woken_slots[i].threads))
            STORE(woken_slots[i].threads, 0);
    for (size_t i = 0; index_is_used && i < 1 << INDEX_BITS; i++)
        if (LOAD(index_chains[i]))
            STORE(index_chains[i], 0);
    index_is_used = false;
}
