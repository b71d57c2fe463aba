#include "inject/common/library.h"
#include "inject/translator/memory.h"
#include "inject/translator/syscalls.h"

// Sonde may have been stopped or killed.
enum { NAP_NS = 100000, NAPS_MAX = 20000 };

static bool wait_for_room(Tally *tally, uint64_t count)
{
    for (int naps = 0; tally->ring_written + count - tally->ring_read > RING_ACCESSES; naps++) {
        if (naps == NAPS_MAX || !library_is_active())
            tally->wants_trace = false;
        if (!tally->wants_trace)
            return false;
        RAW(nanosleep, &(struct timespec){ .tv_nsec = NAP_NS });
    }
    return true;
}

void trace_flush(Thread *thread)
{
    Tally *tally = &thread->tally;
    uint64_t count = thread->traced / sizeof(TraceEntry), at = tally->ring_written % RING_ACCESSES;
    thread->traced = 0;
    if (!count || !wait_for_room(tally, count))
        return;
    uint64_t first = count < RING_ACCESSES - at ? count : RING_ACCESSES - at;
    memory_copy(&tally->ring[at], thread->trace, first * sizeof(TraceEntry));
    memory_copy(tally->ring, thread->trace + first * sizeof(TraceEntry),
                (count - first) * sizeof(TraceEntry));
    tally->ring_written += count;
}
