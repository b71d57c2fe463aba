// Matches messages and collectives as MPI does, and finds who waited for whom.
#include "tasks/hpc_perf/trace.h"

static guint first_of_channel(const GArray *operations, const Operation *wanted)
{
    guint low = 0, high = operations->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (operation_compare_channels(&g_array_index(operations, Operation, middle), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void visit_receives(const Trace *trace, const Rank *receiver, MessageVisitor *visit, void *context)
{
    const Operation *before = NULL;
    const GArray *sends = NULL;
    guint next = 0;
    ARRAY_FOR_EACH(const Operation, receive, receiver->trail->operations) {
        if (receive->kind != OPERATION_RECEIVE && receive->kind != OPERATION_PROBE)
            continue;
        Operation wanted = { OPERATION_SEND, receiver->number, receive->communicator, receive->tag };
        if (!before || operation_compare_channels(before, receive) != 0) {
            const Rank *sender = world_rank(trace->world, receive->peer);
            sends = sender && sender->trail ? sender->trail->operations : NULL;
            next = sends ? first_of_channel(sends, &wanted) : 0;
        }
        before = receive;
        const Operation *send = sends && next < sends->len ? &g_array_index(sends, Operation, next) : NULL;
        if (!send || operation_compare_channels(send, &wanted) != 0)
            continue;
        visit(send, receive, context);
        next += receive->kind == OPERATION_RECEIVE;
    }
}

void trace_visit_messages(const Trace *trace, MessageVisitor *visit, void *context)
{
    POINTERS_FOR_EACH(const Rank, rank, trace->world->ranks)
        if (rank->trail)
            visit_receives(trace, rank, visit, context);
}

// A call that ends several operations waits for the last of their causes. One that `must_wait` cannot have
// ended before its cause began, so if it seems to, that is the clocks' error.
static void offer_cause(const Trace *trace, StayId waiter, StayId cause, WaitKind wait, bool must_wait)
{
    if (!waiter.track || !cause.track || waiter.track == cause.track)
        return;
    Stay *stay = trace_stay(trace, waiter);
    uint64_t until_ns = trace_stay(trace, cause)->begin_ns;
    ActivityKind kind = trace_site(trace, stay)->kind;
    if (until_ns <= stay->begin_ns || (until_ns > stay->end_ns && !must_wait) || kind == ACTIVITY_POLL ||
        kind == ACTIVITY_POST)
        return;
    uint64_t waited_ns = MIN(until_ns, stay->end_ns) - stay->begin_ns;
    if (waited_ns > stay->waited_ns || (waited_ns && waited_ns == stay->waited_ns && wait < stay->wait))
        *stay = (Stay){ stay->begin_ns, stay->end_ns, waited_ns, cause, stay->site, wait };
}

static void judge_message(const Operation *send, const Operation *receive, void *context)
{
    Trace *trace = context;
    offer_cause(trace, receive->ended, send->posted, WAIT_LATE_SENDER, true);
    if (receive->kind == OPERATION_PROBE)
        return;
    // A send that ended before the receive was posted went into a buffer.
    offer_cause(trace, send->ended, receive->posted, WAIT_LATE_RECEIVER, false);
    trace->messages++;
    trace->reversed += trace_stay(trace, receive->ended)->end_ns < send->posted_ns;
}

// One collective operation of a communicator.
typedef struct {
    const Operation *last, *root;
} Meeting;

typedef void MeetingVisitor(const Trace *trace, const Rank *rank, const Operation *own, Meeting *meeting);

static void arrive(G_GNUC_UNUSED const Trace *trace, const Rank *rank, const Operation *own, Meeting *meeting)
{
    if (!meeting->last || own->posted_ns > meeting->last->posted_ns)
        meeting->last = own;
    if (own->peer == rank->number)
        meeting->root = own;
}

// Only a barrier is sure to hold a rank: any other has no need of a rank that gives it no data.
static void judge_arrival(const Trace *trace, G_GNUC_UNUSED const Rank *rank, const Operation *own,
                          Meeting *meeting)
{
    ActivityKind kind = trace_site(trace, trace_stay(trace, own->posted))->kind;
    bool needs_root = kind == ACTIVITY_ONE_TO_ALL && meeting->root && meeting->root != own;
    offer_cause(trace, own->ended, (needs_root ? meeting->root : meeting->last)->posted, WAIT_COLLECTIVE,
                kind == ACTIVITY_BARRIER);
}

// `meetings` has an array of Meeting for each communicator.
static void visit_meetings(const Trace *trace, GPtrArray *meetings, MeetingVisitor *visit)
{
    POINTERS_FOR_EACH(const Rank, rank, trace->world->ranks) {
        guint32 communicator = 0, index = 0;
        for (guint i = 0; rank->trail && i < rank->trail->operations->len; i++) {
            const Operation *own = &g_array_index(rank->trail->operations, Operation, i);
            if (own->kind != OPERATION_COLLECTIVE || !own->communicator)
                continue;
            index = own->communicator == communicator ? index + 1 : 0;
            communicator = own->communicator;
            GArray *all = meetings->pdata[communicator];
            g_array_set_size(all, MAX(all->len, index + 1));
            visit(trace, rank, own, &g_array_index(all, Meeting, index));
        }
    }
}

void trace_find_waits(Trace *trace)
{
    trace_visit_messages(trace, judge_message, trace);
    POINTERS_FOR_EACH(const Rank, rank, trace->world->ranks) {
        for (guint i = 0; rank->trail && i < rank->trail->operations->len; i++) {
            OperationKind kind = g_array_index(rank->trail->operations, Operation, i).kind;
            trace->unmatched += kind == OPERATION_SEND || kind == OPERATION_RECEIVE;
        }
    }
    trace->unmatched -= 2 * trace->messages;

    g_autoptr(GPtrArray) meetings = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (meetings->len < trace->communicators->len)
        g_ptr_array_add(meetings, g_array_new(false, true, sizeof(Meeting)));
    visit_meetings(trace, meetings, arrive);
    visit_meetings(trace, meetings, judge_arrival);
}
