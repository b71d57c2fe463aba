#include "inject/mpi/lanes.h"

#include <execinfo.h>
#include <link.h>
#include <stdlib.h>

// The last tallies are kept for activities with no site, so that totals stay whole.
enum { SITED_TALLIES_MAX = TALLIES_MAX / 8 * 7 };

static void index_put(Tally **index, size_t mask, Tally *tally)
{
    size_t at = key_hash(tally->key);
    while (index[at & mask])
        at++;
    index[at & mask] = tally;
}

static bool index_make_room(Thread *thread)
{
    size_t size = thread->index_mask + 1;
    if (thread->index_count < size / 2)
        return true;
    Tally **index = calloc(2 * size, sizeof *index);
    if (!index)
        return false;
    for (size_t at = 0; at < size; at++)
        if (thread->index[at])
            index_put(index, 2 * size - 1, thread->index[at]);
    free(thread->index);
    thread->index = index;
    thread->index_mask = 2 * size - 1;
    return true;
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(uint64_t *)loads = object->dlpi_adds;
    return 1;
}

// Sonde must know of a site's library before it sees the site.
static void send_new_mappings(void)
{
    static _Atomic uint64_t loads_sent;
    uint64_t loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == loads_sent)
        return;
    send_mappings();
    loads_sent = loads;
}

static void send_stack(uint32_t tally)
{
    Message *message = message_claim(MESSAGE_SAMPLE);
    if (!message) {
        process_sync();
        message = message_claim(MESSAGE_SAMPLE);
    }
    if (!message)
        return;
    message->head.details[0] = tally;
    message_mark(&message->head, stack_mark());
    message_send_with_stack(message);
}

Tally *tally_find(Thread *thread, const TallyKey *key)
{
    HpcTable *table = measured.table;
    bool is_activity = key->what < (uint16_t)ACTIVITY_COUNT;
    bool has_site = is_activity && (key->site || key->region);
    if ((has_site || !is_activity) && LOAD(table->tallies_used) >= SITED_TALLIES_MAX) {
        process_fall_short(SHORT_OF_SITES);
        return has_site ? tally_of(thread, (TallyKey){ .what = key->what, key->member }) : table->tallies;
    }
    if (has_site)
        send_new_mappings();
    uint32_t number =
        index_make_room(thread) ? process_take(&table->tallies_used, 1, TALLIES_MAX) : UINT32_MAX;
    if (number == UINT32_MAX) {
        process_fall_short(SHORT_OF_ROOM);
        return table->tallies;
    }
    if (is_activity && key->other)
        send_stack(number);
    Tally *tally = &table->tallies[number];
    tally->key = *key;
    tally->lane = (uint32_t)(thread->lane - table->lanes);
    tally->is_ready = true;
    index_put(thread->index, thread->index_mask, tally);
    thread->index_count++;
    return tally;
}

uint32_t stack_hash(void)
{
    enum { DEPTH_MAX = 128 };
    void *callers[DEPTH_MAX];
    uint64_t hash = 0;
    for (int depth = backtrace(callers, DEPTH_MAX); depth-- > 0;)
        hash = hash_mix(hash, (uintptr_t)callers[depth]);
    return (uint32_t)hash | 1;
}

// A trace with holes could not be matched, so a thread waits for Sonde.
bool ring_make_room(Thread *thread)
{
    enum { STEP = RING_ENTRIES / 4, PAUSE_NS = 200000, PAUSES_MAX = 100000 };
    Lane *lane = thread->lane;
    if (!thread->ring)
        return false;
    if (thread->written - ACQUIRE(lane->read) >= RING_ENTRIES / 2)
        process_ring_bell();
    for (int pauses = 0; thread->written + STEP - ACQUIRE(lane->read) > RING_ENTRIES; pauses++) {
        if (pauses == PAUSES_MAX || !process_is_watched()) {
            process_fall_short(SHORT_OF_EVENTS);
            thread->ring = NULL;
            return false;
        }
        uint64_t began = ticks();
        RAW(nanosleep, &((struct timespec){ .tv_nsec = PAUSE_NS }));
        measured.table->stalled_ticks += ticks() - began;
    }
    thread->look_at = thread->written + STEP;
    return true;
}
