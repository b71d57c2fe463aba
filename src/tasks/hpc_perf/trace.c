// From a part's events to tracks and operations.
#include "tasks/hpc_perf/trace.h"

#include <sys/resource.h>

enum { POLL_STAYS_MAX = 1000 };

static void track_free(void *pointer)
{
    Track *track = pointer;
    g_array_unref(track->stays);
    g_free(track);
}

static Track *add_track(Trace *trace, Rank *rank)
{
    Track *track = g_new(Track, 1);
    *track = (Track){ trace->tracks->len, rank, .stays = g_array_new(false, false, sizeof(Stay)) };
    g_ptr_array_add(trace->tracks, track);
    if (rank) {
        track->number = rank->trail->tracks->len;
        g_ptr_array_add(rank->trail->tracks, track);
    }
    return track;
}

// Arrays take up to twice the addresses that they fill, and sorting them takes more.
static uint64_t memory_allowed(void)
{
    struct rlimit addresses = { RLIM_INFINITY };
    getrlimit(RLIMIT_AS, &addresses);
    return MIN((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 3,
               addresses.rlim_cur / 6);
}

Trace *trace_new(World *world)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){ world, g_ptr_array_new_with_free_func(track_free),
                      g_array_set_size(g_array_new(false, true, sizeof(Communicator)), 1),
                      .bytes_max = memory_allowed() };
    add_track(trace, NULL);
    return trace;
}

void trace_free(Trace *trace)
{
    int_map_clear(&trace->by_key);
    g_array_unref(trace->communicators);
    g_ptr_array_unref(trace->tracks);
    g_free(trace);
}

void trail_free(Trail *trail)
{
    g_ptr_array_unref(trail->tracks);
    g_array_unref(trail->operations);
    g_free(trail);
}

typedef struct {
    Trace *trace;
    const RankPart *part;
    Track **tracks;         // by activity
    guint32 *communicators; // by record
    IntMap requests;        // by rank and request: 1 more than an index of the rank's operations
} Reader;

// A thread may end a request that another has posted, and threads are read in any order.
static Operation *operation_of(Reader *reader, const Rank *rank, uint64_t request)
{
    GArray *operations = rank->trail->operations;
    uint64_t key = (uint64_t)rank->number << 42 ^ request;
    uint64_t known = request ? int_map_get(&reader->requests, key) : 0;
    if (!known || known > operations->len) {
        known = g_array_append_vals(operations, &(Operation){ .request = request }, 1)->len;
        reader->trace->bytes += sizeof(Operation);
        if (request)
            int_map_set(&reader->requests, key, known);
    }
    return &g_array_index(operations, Operation, known - 1);
}

static void add_transfer(Reader *reader, const Track *track, const Transfer *transfer)
{
    static const OperationKind kinds[TRANSFER_KIND_COUNT] = {
        [TRANSFER_SEND] = OPERATION_SEND,
        [TRANSFER_RECEIVE] = OPERATION_RECEIVE,
        [TRANSFER_PROBED] = OPERATION_PROBE,
        [TRANSFER_COLLECTIVE] = OPERATION_COLLECTIVE,
    };
    TransferKind kind = transfer->kind;
    if (kind == TRANSFER_PUT || kind == TRANSFER_GET || kind >= TRANSFER_KIND_COUNT)
        return;
    Operation *operation = operation_of(reader, track->rank, transfer->request);
    StayId stay = { track->index, track->stays->len - 1 };
    bool ends = kind == TRANSFER_RECEIVE || kind == TRANSFER_DONE || kind == TRANSFER_CANCELLED;
    if (ends || !transfer->request)
        operation->ended = stay;
    if (!ends || !transfer->request) {
        operation->posted = stay;
        operation->posted_ns = track_stay(track, stay.index)->begin_ns;
    }
    if (kind == TRANSFER_CANCELLED)
        operation->kind = OPERATION_CANCELLED;
    if (!kinds[kind] || operation->kind == OPERATION_CANCELLED)
        return;
    operation->kind = kinds[kind];
    operation->peer = transfer->peer;
    operation->communicator = reader->communicators[transfer->communicator];
    operation->tag = transfer->tag;
    operation->bytes = transfer->bytes;
    operation->received_bytes = transfer->received_bytes;
}

// These times are on the job's clock.
static void add_stay(const Reader *reader, Id activity, uint64_t begin_ns, uint64_t end_ns)
{
    const Track *track = reader->tracks[activity];
    uint64_t free_ns = track->stays->len ? track_stay(track, track->stays->len - 1)->end_ns : 0;
    Stay stay = { MAX(begin_ns, free_ns), .site = reader->part->sites[activity]->index };
    stay.end_ns = MAX(end_ns, stay.begin_ns);
    g_array_append_val(track->stays, stay);
    reader->trace->bytes += sizeof stay;
}

// There may be far more work between them than time in them. So a run becomes a few stays, evenly spread,
// that last as long as its calls did.
static void add_polls(const Reader *reader, const HpcEvent *run)
{
    uint64_t length_ns = run->end_ns - run->begin_ns;
    uint64_t count = MIN(run->calls, MIN(length_ns / NS_PER_MS + 1, POLL_STAYS_MAX));
    uint64_t each_ns = MIN(run->spent_ns, length_ns) / count;
    for (uint64_t left = count; left-- > 0;) {
        uint64_t end_ns = rank_part_time(reader->part, run->end_ns - left * (length_ns / count));
        add_stay(reader, run->activity, end_ns - MIN(each_ns, end_ns), end_ns);
    }
}

static void add_event(const HpcEvent *event, void *context)
{
    Reader *reader = context;
    const Track *track = reader->tracks[event->activity];
    if (!track || trace_is_full(reader->trace))
        return;
    uint64_t *open_ns = &reader->part->open_ns[event->activity];
    *open_ns -= MIN(*open_ns, event->spent_ns);
    if (event->calls > 1)
        add_polls(reader, event);
    else
        add_stay(reader, event->activity, rank_part_time(reader->part, event->begin_ns),
                 rank_part_time(reader->part, event->end_ns));
    for (size_t i = 0; i < event->transfer_count; i++)
        add_transfer(reader, track, &event->transfers[i]);
}

// The call in which a thread hung when its recording was cut short has no event, but its time is in the
// totals.
static void add_open_calls(const Reader *reader)
{
    const RankPart *part = reader->part;
    for (Id id = 1; id < recording_id_limit(part->recording, RECORD_ACTIVITY); id++) {
        uint64_t end_ns = part->open_ns[id] ? part->owners[id]->seen_ns : 0;
        if (end_ns)
            add_stay(reader, id, end_ns - MIN(end_ns, part->open_ns[id]), end_ns);
    }
}

static guint32 class_of(const Operation *operation)
{
    return operation->kind == OPERATION_PROBE ? OPERATION_RECEIVE : operation->kind;
}

int operation_compare_channels(const Operation *a, const Operation *b)
{
    if (class_of(a) != class_of(b))
        return COMPARE(class_of(a), class_of(b));
    if (a->communicator != b->communicator || a->kind == OPERATION_COLLECTIVE)
        return COMPARE(a->communicator, b->communicator);
    return COMPARE(int_map_pair(a->peer, a->tag), int_map_pair(b->peer, b->tag));
}

static int compare_operations(const void *first, const void *second)
{
    const Operation *a = first, *b = second;
    int by_channel = operation_compare_channels(a, b);
    if (by_channel || a->posted_ns != b->posted_ns)
        return by_channel ? by_channel : COMPARE(a->posted_ns, b->posted_ns);
    return a->posted.index != b->posted.index ? COMPARE(a->posted.index, b->posted.index)
                                              : COMPARE(a->request, b->request);
}

static void sort_operations(Trail *trail)
{
    guint kept = 0;
    ARRAY_FOR_EACH(const Operation, operation, trail->operations)
        if (operation->kind != OPERATION_VOID && operation->kind != OPERATION_CANCELLED &&
            operation->posted.track)
            g_array_index(trail->operations, Operation, kept++) = *operation;
    g_array_sort(g_array_set_size(trail->operations, kept), compare_operations);
}

static void add_tracks(Reader *reader)
{
    const Recording *recording = reader->part->recording;
    g_auto(IntMap) by_thread = { 0 };
    POINTERS_FOR_EACH(Rank, rank, reader->part->ranks) {
        rank->trail = g_new(Trail, 1);
        *rank->trail = (Trail){ g_ptr_array_new(), g_array_new(false, false, sizeof(Operation)) };
        int_map_set(&by_thread, int_map_pair(rank->pid, rank->pid),
                    (uintptr_t)add_track(reader->trace, rank));
    }
    for (Id id = 1; id < recording_id_limit(recording, RECORD_ACTIVITY); id++) {
        const ThreadRecord *thread = recording_thread(recording, recording_activity(recording, id)->thread);
        uint64_t key = int_map_pair(thread->pid, thread->tid);
        if (reader->part->owners[id] && !int_map_get(&by_thread, key))
            int_map_set(&by_thread, key, (uintptr_t)add_track(reader->trace, reader->part->owners[id]));
        reader->tracks[id] = (Track *)int_map_get(&by_thread, key);
    }
}

static void add_communicators(const Reader *reader)
{
    const Recording *recording = reader->part->recording;
    Trace *trace = reader->trace;
    for (Id id = 1; id < recording_id_limit(recording, RECORD_COMMUNICATOR); id++) {
        const CommunicatorRecord *record = recording_communicator(recording, id);
        if (!int_map_get(&trace->by_key, record->key)) {
            Report *report = trace->world->report;
            Communicator communicator = { report_intern(report, recording_text(recording, record->members)),
                                          report_intern(report,
                                                        recording_text(recording, record->remote_group)) };
            int_map_set(&trace->by_key, record->key, trace->communicators->len);
            g_array_append_val(trace->communicators, communicator);
        }
        reader->communicators[id] = (guint32)int_map_get(&trace->by_key, record->key);
    }
}

bool trace_add_part(Trace *trace, const RankPart *part, GError **error)
{
    g_autofree Track **tracks = g_new0(Track *, recording_id_limit(part->recording, RECORD_ACTIVITY));
    g_autofree guint32 *communicators =
        g_new0(guint32, recording_id_limit(part->recording, RECORD_COMMUNICATOR));
    Reader reader = { trace, part, tracks, communicators };
    add_tracks(&reader);
    add_communicators(&reader);
    bool is_read = hpc_events_read(part->recording, add_event, &reader, error);
    add_open_calls(&reader);
    int_map_clear(&reader.requests);
    POINTERS_FOR_EACH(const Rank, rank, part->ranks)
        sort_operations(rank->trail);
    return is_read;
}
