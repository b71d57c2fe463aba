// Every call of every rank, with each message matched to its receive and each wait to its cause.
#pragma once

#include "recording/hpc_events.h"
#include "tasks/hpc_perf/world.h"

typedef enum { WAIT_NONE, WAIT_LATE_SENDER, WAIT_LATE_RECEIVER, WAIT_COLLECTIVE } WaitKind;

// Leads to a Stay. One of track 0 leads to none.
typedef struct {
    guint32 track, index;
} StayId;

// One stay of a thread in an activity.
typedef struct {
    uint64_t begin_ns, end_ns;
    uint64_t waited_ns; // from its beginning until that of `cause`
    StayId cause;
    guint32 site;
    guint32 wait; // a WaitKind
} Stay;

// One thread.
typedef struct {
    guint32 index;
    Rank *rank;
    guint number;  // 0 for the main thread
    GArray *stays; // of Stay, in order
} Track;

// In the order in which a rank's operations are sorted.
typedef enum {
    OPERATION_VOID, // a trail has none of these two
    OPERATION_CANCELLED,
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_PROBE, // sorted among the receives
    OPERATION_COLLECTIVE,
} OperationKind;

// A rank's end of a message, or its part in a collective.
typedef struct {
    guint32 kind;         // an OperationKind
    guint32 peer;         // of a collective: the root
    guint32 communicator; // an index of the trace's; 0 if it is unknown
    guint32 tag;
    uint64_t bytes, received_bytes, request; // as in Transfer
    uint64_t posted_ns;
    StayId posted, ended;
} Operation;

struct Trail {
    GPtrArray *tracks;  // of Track *, the main thread first
    GArray *operations; // of Operation: by kind, communicator, peer and tag, and then as they were posted
};

typedef struct {
    const char *members, *remote_group; // see hpc_members_parse()
} Communicator;

typedef struct {
    World *world;
    GPtrArray *tracks;         // of Track *; the first stands for none
    GArray *communicators;     // of Communicator; so does its first
    IntMap by_key;             // to an index of those
    uint64_t messages;         // that were matched
    uint64_t unmatched;        // sends and receives with no partner
    uint64_t reversed;         // matched, but received before they were sent by the clocks
    uint64_t bytes, bytes_max; // of its stays and operations
} Trace;

Trace *trace_new(World *world);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)
void trail_free(Trail *trail);

// Gives the part's ranks their trails.
bool trace_add_part(Trace *trace, const RankPart *part, GError **error);

// A full trace lacks calls, and is of no use.
static inline bool trace_is_full(const Trace *trace)
{
    return trace->bytes > trace->bytes_max;
}

// After the last part: sets the waits of the stays, and the counts of messages.
void trace_find_waits(Trace *trace);

typedef void MessageVisitor(const Operation *send, const Operation *receive, void *context);

// Visits each receive and each probe that has a send.
void trace_visit_messages(const Trace *trace, MessageVisitor *visit, void *context);

// Compares all but the order of their posting.
int operation_compare_channels(const Operation *a, const Operation *b);

static inline Track *trace_track(const Trace *trace, StayId id)
{
    return trace->tracks->pdata[id.track];
}

static inline Stay *track_stay(const Track *track, guint index)
{
    return &g_array_index(track->stays, Stay, index);
}

static inline Stay *trace_stay(const Trace *trace, StayId id)
{
    return track_stay(trace_track(trace, id), id.index);
}

static inline const Site *trace_site(const Trace *trace, const Stay *stay)
{
    return trace->world->sites->pdata[stay->site];
}

// The index of the first stay that ends after this time.
static inline guint track_first_after(const Track *track, uint64_t time_ns)
{
    return array_first_at_least(track->stays, offsetof(Stay, end_ns), time_ns + 1);
}

static inline const char *wait_name(WaitKind wait)
{
    static const char *const names[] = { NULL, "late sender", "late receiver", "collective wait" };
    return names[wait];
}

// A part of the time.
typedef struct {
    uint64_t from_ns, to_ns;
} Period;

static inline uint64_t period_overlap_ns(Period period, uint64_t from_ns, uint64_t to_ns)
{
    uint64_t start_ns = MAX(period.from_ns, from_ns), end_ns = MIN(period.to_ns, to_ns);
    return end_ns - MIN(end_ns, start_ns);
}
