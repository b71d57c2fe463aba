#include "tasks/locks/waits.h"

#include "base/demangle.h"
#include "base/parse.h"
#include "base/text.h"

#include <inttypes.h>

// The size of glibc's largest, a read-write lock.
enum { LOCK_BYTES_MAX = 56 };

const char *lock_kind_name(LockKind kind)
{
    static const char *const names[LOCK_KIND_COUNT] = {
        [LOCK_MUTEX] = "mutex",         [LOCK_READ_WRITE] = "rwlock", [LOCK_SPIN] = "spin lock",
        [LOCK_SEMAPHORE] = "semaphore", [LOCK_FUTEX] = "futex",       [LOCK_SIGNAL] = "wake-up",
        [LOCK_CONDITION] = "condition", [LOCK_BARRIER] = "barrier",   [LOCK_SLEEP] = "sleep",
    };
    return names[kind];
}

static void add_sums(LockUseRecord *sums, const LockUseRecord *use)
{
    sums->waits += use->waits;
    sums->waited_ns += use->waited_ns;
    sums->holds += use->holds;
    sums->held_ns += use->held_ns;
    sums->mutex_waits += use->mutex_waits;
    sums->longest_ns = MAX(sums->longest_ns, use->longest_ns);
    sums->most_waiters = MAX(sums->most_waiters, use->most_waiters);
    sums->stuck_ns = MAX(sums->stuck_ns, use->stuck_ns);
}

typedef struct {
    GArray *locks; // of LockUseRecord: each lock's sums
    IntMap places; // plus 1
} LockSums;

static void take_use(const void *record, void *context)
{
    const LockUseRecord *use = record;
    LockSums *sums = context;
    uint64_t place = int_map_get(&sums->places, use->lock);
    if (place)
        add_sums(&g_array_index(sums->locks, LockUseRecord, place - 1), use);
    else
        int_map_set(&sums->places, use->lock, g_array_append_vals(sums->locks, use, 1)->len);
}

static const LockRecord *lock_record(const Recording *recording, Id id)
{
    return &g_array_index(recording->records[RECORD_LOCK], LockRecord, id);
}

// Any word passes through the value that a mutex waits on, but only a mutex's comes back to it each time.
static LockKind kind_of(Waits *waits, const LockRecord *lock, const LockUseRecord *sums)
{
    // Nothing contends for a semaphore that is waited for once and then got: Python's join() is that.
    if (lock->kind == LOCK_SEMAPHORE && sums->waits <= 1 && !sums->mutex_waits && !sums->stuck_ns)
        return LOCK_SIGNAL;
    if (lock->kind != LOCK_FUTEX)
        return lock->kind < LOCK_KIND_COUNT ? lock->kind : LOCK_FUTEX;
    LockKind use = callers_futex_use(&waits->callers, lock->first);
    return use == LOCK_FUTEX && sums->mutex_waits > 1 && sums->mutex_waits >= sums->waits ? LOCK_MUTEX : use;
}

static const char *module_name(const Recording *recording, const SymbolRecord *symbol)
{
    const char *path = recording_text(recording, recording_module(recording, symbol->module)->path);
    return text_basename(path ? path : "");
}

static char *name_by_variable(const Recording *recording, const LockRecord *lock, LockKind kind)
{
    const SymbolRecord *symbol = recording_symbol(recording, lock->variable);
    const char *linkage_name = recording_text(recording, symbol->name);
    g_autofree char *name =
        linkage_name ? demangle_name(linkage_name) : g_strdup(module_name(recording, symbol));
    // Each of the futexes inside a lock stands for the lock.
    bool is_whole = lock->kind == LOCK_FUTEX && kind != LOCK_MUTEX && kind != LOCK_FUTEX && linkage_name &&
                    symbol->size <= LOCK_BYTES_MAX;
    return lock->offset && !is_whole ? g_strdup_printf("%s+0x%" PRIx64, name, lock->offset)
                                     : g_steal_pointer(&name);
}

// `frame` tells two calls of a function apart where there are no lines.
static char *name_by_call(const Recording *recording, const char *deed, Level call, Id frame)
{
    const char *file = recording_text(recording, call.file);
    if (file && call.line)
        return g_strdup_printf("%s in %s, %s:%u", deed, call.function->name, text_basename(file), call.line);
    const FrameRecord *place = recording_frame(recording, frame);
    const SymbolRecord *symbol = recording_symbol(recording, place->symbol);
    if (!frame)
        return g_strdup_printf("%s in %s", deed, call.function->name);
    return g_strdup_printf("%s in %s+0x%" PRIx64, deed,
                           symbol->name ? call.function->name : module_name(recording, symbol),
                           place->offset + (symbol->name ? 0 : symbol->start));
}

static char *name_of(Waits *waits, const LockRecord *lock, LockKind kind)
{
    const Recording *recording = waits->query->recording;
    if (lock->variable && (recording_symbol(recording, lock->variable)->name || !lock->made))
        return name_by_variable(recording, lock, kind);
    if (lock->made)
        return name_by_call(recording, "made", callers_site_of_frame(&waits->callers, lock->made),
                            lock->made);
    if (lock->first)
        return name_by_call(recording,
                            kind < LOCK_FUTEX    ? "taken"
                            : kind == LOCK_SLEEP ? "sleep"
                                                 : "awaited",
                            callers_site(&waits->callers, lock->first), 0);
    return g_strdup(lock->pid ? "[unnamed]" : "[all others]");
}

static void group_free(void *pointer)
{
    LockGroup *group = pointer;
    for (size_t role = 0; role < G_N_ELEMENTS(group->roles); role++) {
        tallies_clear(&group->roles[role].stacks);
        g_array_unref(group->roles[role].sites);
    }
    tallies_clear(&group->holds);
    g_free(group->name);
    g_free(group);
}

static LockGroup *group_of(Waits *waits, GHashTable *known, const LockRecord *lock, LockKind kind)
{
    g_autofree char *name = name_of(waits, lock, kind);
    Id variable = recording_symbol(waits->query->recording, lock->variable)->name ? lock->variable : 0;
    g_autofree char *identity = g_strdup_printf("%d %u %s", kind, variable, name);
    LockGroup *group = g_hash_table_lookup(known, identity);
    if (group)
        return group;
    group = g_new(LockGroup, 1);
    *group = (LockGroup){ g_steal_pointer(&name), kind, variable, .holds = tallies_new() };
    for (size_t role = 0; role < G_N_ELEMENTS(group->roles); role++)
        group->roles[role] = (RoleSums){ tallies_new(), g_array_new(false, false, sizeof(LockSite)) };
    g_ptr_array_add(waits->groups, group);
    g_hash_table_insert(known, g_steal_pointer(&identity), group);
    return group;
}

static void tell_namesakes_apart(Waits *waits)
{
    g_autoptr(GHashTable) is_shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    POINTERS_FOR_EACH(const LockGroup, group, waits->groups)
        g_hash_table_insert(is_shared, g_strdup(group->name),
                            GINT_TO_POINTER(g_hash_table_contains(is_shared, group->name)));
    const Recording *recording = waits->query->recording;
    POINTERS_FOR_EACH(LockGroup, group, waits->groups) {
        if (!g_hash_table_lookup(is_shared, group->name))
            continue;
        g_autofree char *name = group->name;
        const SymbolRecord *symbol = recording_symbol(recording, group->variable);
        group->name = group->variable
                          ? g_strdup_printf("%s (%s at %s+0x%" PRIx64 ")", name, lock_kind_name(group->kind),
                                            module_name(recording, symbol), symbol->start)
                          : g_strdup_printf("%s (%s)", name, lock_kind_name(group->kind));
    }
}

static void group_locks(Waits *waits, const GArray *locks)
{
    const Args *args = waits->query->args;
    const GArray *pids = args_kind(args) == ARGS_OF_REPORT ? args_numbers(args, "pid") : NULL;
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    ARRAY_FOR_EACH(const LockUseRecord, sums, locks) {
        const LockRecord *lock = lock_record(waits->query->recording, sums->lock);
        if ((!sums->waits && !sums->longest_ns) || (pids && !number_list_contains(pids, (int)lock->pid)))
            continue;
        LockGroup *group = group_of(waits, known, lock, kind_of(waits, lock, sums));
        group->instances++;
        add_sums(&group->sums, sums);
        int_map_set(&waits->group_of, sums->lock, (uintptr_t)group);
    }
    tell_namesakes_apart(waits);
}

static void take_stack(const void *record, void *context)
{
    const LockStackRecord *part = record;
    LockGroup *group = (LockGroup *)int_map_get(&((Waits *)context)->group_of, part->lock);
    if (!group || part->role > ROLE_HOLDER || !part->waited_ns)
        return;
    RoleSums *role = &group->roles[part->role];
    role->waited_ns += (double)part->waited_ns;
    group->for_long_ns += (double)part->for_long_ns;
    if (!part->stack)
        return;
    tallies_add(&role->stacks, part->stack, (double)part->waited_ns, 1);
    if (part->holds)
        tallies_add(&group->holds, part->stack, (double)part->held_ns, part->holds);
}

static int heavier_site_first(const void *a, const void *b)
{
    return COMPARE(((const LockSite *)b)->waited_ns, ((const LockSite *)a)->waited_ns);
}

// The stacks are a sample, so they share out a total: for waiters, the one that was counted.
static void sum_sites(Waits *waits, LockGroup *group, LockRole which)
{
    RoleSums *role = &group->roles[which];
    double sampled_ns = 0, counted_ns = (double)group->sums.waited_ns;
    ARRAY_FOR_EACH(const Tally, stack, role->stacks.all)
        sampled_ns += stack->weight;
    role->waited_ns = which == ROLE_WAITER ? counted_ns : MIN(role->waited_ns, counted_ns);
    tallies_sort(&role->stacks);

    g_auto(IntMap) places = { 0 };
    ARRAY_FOR_EACH(Tally, stack, role->stacks.all) {
        stack->weight *= role->waited_ns / sampled_ns;
        Level place = callers_site(&waits->callers, (Id)stack->id);
        uint64_t at = int_map_get(&places, place.function->index);
        if (!at)
            int_map_set(&places, place.function->index,
                        at = g_array_append_vals(role->sites, &(LockSite){ place }, 1)->len);
        LockSite *site = &g_array_index(role->sites, LockSite, at - 1);
        const Tally *holds = which == ROLE_HOLDER ? tallies_find(&group->holds, stack->id) : NULL;
        site->waited_ns += stack->weight;
        site->holds += holds ? (double)holds->samples : 0;
        site->held_ns += holds ? holds->weight : 0;
    }
    g_array_sort(role->sites, heavier_site_first);
}

static int more_waited_first(const void *first, const void *second)
{
    const LockGroup *a = *(LockGroup *const *)first, *b = *(LockGroup *const *)second;
    return COMPARE(b->sums.waited_ns, a->sums.waited_ns);
}

Waits *waits_new(const Query *query, GError **error)
{
    Recording *recording = query->recording;
    g_autoptr(Waits) waits = g_new(Waits, 1);
    *waits = (Waits){ query, callers_new(recording), g_ptr_array_new_with_free_func(group_free) };
    g_autoptr(GArray) locks = g_array_new(false, false, sizeof(LockUseRecord));
    LockSums sums = { locks };
    bool is_read =
        recording_read(recording, RECORD_LOCK_USE, query->from_ns, query->to_ns, take_use, &sums, error);
    int_map_clear(&sums.places);
    group_locks(waits, locks);
    if (!is_read ||
        !recording_read(recording, RECORD_LOCK_STACK, query->from_ns, query->to_ns, take_stack, waits, error))
        return NULL;
    POINTERS_FOR_EACH(LockGroup, group, waits->groups) {
        sum_sites(waits, group, ROLE_WAITER);
        sum_sites(waits, group, ROLE_HOLDER);
    }
    functions_name_variants(waits->callers.functions);
    g_ptr_array_sort(waits->groups, more_waited_first);
    return g_steal_pointer(&waits);
}

void waits_free(Waits *waits)
{
    int_map_clear(&waits->group_of);
    g_ptr_array_unref(waits->groups);
    callers_clear(&waits->callers);
    g_free(waits);
}
