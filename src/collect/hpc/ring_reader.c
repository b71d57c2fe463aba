#include "collect/hpc/ring_reader.h"

#include "recording/hpc_events.h"

#include <malloc.h>

G_STATIC_ASSERT((int)ENTRY_CANCELLED == TRANSFER_CANCELLED && (int)ENTRY_STAY == TRANSFER_KIND_COUNT);

#define GATHERED_BYTES_MAX (128 * KIB)
// Polls that are further apart have work between them that a timeline should show.
#define POLL_GAP_NS_MAX (20 * NS_PER_US)

enum { TRANSFERS_MAX = 1 << 22 };

typedef struct {
    uint64_t read;
    uint64_t last_ns;
    Transfer *transfers; // of the stay to come
    size_t transfer_count, transfer_room;
    uint32_t communicator; // the last that was named
    Id communicator_id;
    HpcEvent polls; // a run that may go on, if it has an activity
    EventPacker packer;
    bool is_closed;
} Track;

struct RingReader {
    Roster *roster;
    GArray *tracks; // of Track, by lane
};

RingReader *ring_reader_new(Roster *roster)
{
    // Each flush allocates and frees buffers of this order, whose pages must not go back to the kernel each
    // time.
    mallopt(M_MMAP_THRESHOLD, 8 * GATHERED_BYTES_MAX);
    mallopt(M_TRIM_THRESHOLD, 32 * GATHERED_BYTES_MAX);
    RingReader *reader = g_new(RingReader, 1);
    *reader = (RingReader){ roster, g_array_new(false, true, sizeof(Track)) };
    return reader;
}

void ring_reader_free(RingReader *reader)
{
    ARRAY_FOR_EACH(Track, track, reader->tracks) {
        event_packer_clear(&track->packer);
        g_free(track->transfers);
    }
    g_array_unref(reader->tracks);
    g_free(reader);
}

static void end_polls(Track *track)
{
    if (track->polls.activity)
        event_packer_add(&track->packer, &track->polls);
    track->polls.activity = 0;
}

__attribute__((always_inline)) static inline void take_stay(Roster *roster, Track *track, uint32_t number,
                                                            uint64_t began, uint64_t ended)
{
    const KnownTally *tally = roster_tally(roster, number);
    uint64_t begin_ns = tick_clock_time_ns(&roster->clock, began),
             end_ns = tick_clock_time_ns(&roster->clock, ended);
    size_t transfer_count = track->transfer_count;
    track->transfer_count = 0;
    if (!tally || !tally->activity || !end_ns)
        return;
    begin_ns = MAX(begin_ns, track->last_ns);
    track->last_ns = end_ns = MAX(end_ns, begin_ns);
    HpcEvent event = { tally->activity,   begin_ns,         end_ns,        1,
                       end_ns - begin_ns, track->transfers, transfer_count };
    bool is_failed_poll = tally->is_poll && !transfer_count;
    HpcEvent *polls = &track->polls;
    if (is_failed_poll && polls->activity == event.activity && begin_ns - polls->end_ns <= POLL_GAP_NS_MAX) {
        polls->end_ns = end_ns;
        polls->calls++;
        polls->spent_ns += event.spent_ns;
        return;
    }
    end_polls(track);
    if (is_failed_poll)
        *polls = event;
    else
        event_packer_add(&track->packer, &event);
}

static inline void take_transfer(Roster *roster, Track *track, EntryKind kind, const volatile Entry *entry)
{
    if (track->transfer_count == track->transfer_room) {
        if (track->transfer_room >= TRANSFERS_MAX)
            return;
        track->transfers =
            g_renew(Transfer, track->transfers, track->transfer_room = 2 * track->transfer_room + 4);
    }
    bool is_collective = kind == ENTRY_COLLECTIVE;
    uint32_t communicator = entry->head >> 8;
    if (communicator && communicator != track->communicator) {
        track->communicator = communicator;
        track->communicator_id = roster_communicator(roster, communicator);
    }
    uint64_t tag = entry->tag;
    Transfer *transfer = &track->transfers[track->transfer_count++];
    transfer->kind = kind;
    transfer->communicator = communicator ? track->communicator_id : 0;
    transfer->peer = entry->peer;
    transfer->tag = is_collective ? 0 : (uint32_t)tag;
    transfer->bytes = entry->bytes;
    transfer->received_bytes = is_collective ? tag : 0;
    transfer->request = entry->request;
}

static void drain_lane(Roster *roster, Track *track, Lane *lane)
{
    uint32_t ring = lane->ring;
    uint64_t written = lane->written;
    if (!ring || ring > RINGS_MAX || written - track->read > RING_ENTRIES || track->is_closed)
        return;
    const Entry *entries = trace_of(roster->table)->rings[ring - 1];
    for (; track->read != written; track->read++) {
        const volatile Entry *entry = &entries[track->read % RING_ENTRIES];
        EntryKind kind = entry->head & 0xff;
        if (kind == ENTRY_STAY)
            take_stay(roster, track, entry->peer, entry->tag, entry->bytes);
        else if (kind < ENTRY_STAY)
            take_transfer(roster, track, kind, entry);
    }
    lane->read = written;
}

bool ring_reader_drain(RingReader *reader)
{
    size_t gathered_bytes = 0;
    g_array_set_size(reader->tracks, reader->roster->lanes->len);
    for (guint lane = 0; lane < reader->tracks->len; lane++) {
        Track *track = &g_array_index(reader->tracks, Track, lane);
        drain_lane(reader->roster, track, &reader->roster->table->lanes[lane]);
        gathered_bytes += track->packer.time_bytes + track->packer.shape_bytes;
    }
    return gathered_bytes >= GATHERED_BYTES_MAX;
}

void ring_reader_write(RingReader *reader, uint64_t time_ns, bool is_last)
{
    Roster *roster = reader->roster;
    for (guint lane = 0; lane < reader->tracks->len; lane++) {
        Track *track = &g_array_index(reader->tracks, Track, lane);
        if (track->is_closed || !g_array_index(roster->lanes, KnownLane, lane).thread)
            continue;
        if (is_last || roster_rank_of(roster, lane)->end) {
            Stay stay = roster_stay(roster, lane);
            drain_lane(roster, track, &roster->table->lanes[lane]);
            if (stay.tally && tick_clock_time_ns(&roster->clock, stay.ended) > track->last_ns)
                take_stay(roster, track, stay.tally, stay.began, stay.ended);
            track->is_closed = true;
        }
        end_polls(track);
        event_packer_write(&track->packer, roster->writer, time_ns);
    }
}
