// What a thread does when it leaves the cache.
#include "inject/translator/image.h"
#include "inject/translator/syscalls.h"
#include "inject/translator/translate.h"

enum { TRAMPOLINES_MAX = 4 };

// It needs the lock. A thread never comes back, since nothing of the translator's is left in its way.
static uint64_t go_native(Thread *thread, uint64_t pc)
{
    thread->is_native = true;
    thread->tally.native_ns = raw_clock_ns(CLOCK_MONOTONIC);
    if (!thread->is_lent && !image.has_native_thread) {
        image.has_native_thread = true;
        cache_cut_ways();
    }
    if (!image_has_translated_threads())
        signals_give_back(thread);
    return pc;
}

uint64_t dispatch_natively(Thread *thread, uint64_t pc)
{
    lock();
    go_native(thread, pc);
    unlock();
    return pc;
}

// The other world's code is reached only through the dispatcher, so that a burst starts and ends there.
static bool choose_world(Thread *thread)
{
    bool is_traced = thread->tally.wants_trace;
    if (thread->traced >= TRACE_BYTES || !is_traced)
        trace_flush(thread);
    return is_traced;
}

// `exit` is the branch that is to be linked, if any. It needs the lock.
static uint64_t find_code(Thread *thread, const Mapping *mapping, uint64_t pc, bool is_traced,
                          const Exit *exit, bool is_looked_up)
{
    Lapse lapse = image.has_native_thread ? LAPSE_LATE_CODE : LAPSE_GENERATED_CODE;
    // With counts that reach no one, its time would pass for counted.
    bool is_counted = image.journal && thread->tally.image;
    Entry *entry = mapping && is_counted ? translate(mapping, pc, is_traced, is_looked_up, &lapse) : NULL;
    if (!entry) {
        if (is_counted)
            image_note(lapse);
        return go_native(thread, pc);
    }
    if (!mapping->is_fixed)
        return (uint64_t)entry->code;
    if (is_looked_up && entry->listed != cache.listing) {
        entry->listed = cache.listing;
        backend_list(entry->landing, pc, is_traced);
    }
    if (exit && exit->kind == EXIT_BRANCH && exit->is_traced == is_traced)
        cache_link(exit, entry);
    return (uint64_t)entry->code;
}

uint64_t dispatch_to(Thread *thread, uint64_t pc)
{
    bool is_traced = choose_world(thread);
    lock();
    uint64_t code = find_code(thread, mappings_use(pc), pc, is_traced, NULL, false);
    unlock();
    return code;
}

void dispatch(Thread *thread)
{
    bool is_traced = choose_world(thread);
    lock();
    Exit exit = thread->exit ? ((const Exit *)cache.exits.items)[thread->exit - 1] : (Exit){ thread->pc };
    if (exit.kind == EXIT_SYSTEM_CALL) {
        unlock();
        uint64_t next_pc = exit.pc + exit.length;
        thread->next =
            syscall_run(thread, next_pc) ? dispatch_to(thread, next_pc) : dispatch_natively(thread, exit.pc);
        return;
    }
    thread->pc = exit.pc;
    const Mapping *mapping = mappings_use(thread->pc);
    for (int i = 0; !mapping && i < TRAMPOLINES_MAX && backend_follow_trampoline(thread); i++)
        mapping = mappings_use(thread->pc);
    thread->next = find_code(thread, mapping, thread->pc, is_traced,
                             thread->exit && thread->pc == exit.pc ? &exit : NULL, !thread->exit);
    unlock();
}
