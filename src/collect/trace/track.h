// One thread's way through its states, written as spans that leave no time out.
#pragma once

#include "collect/trace/peek.h"

// What all tracks share.
typedef struct {
    const Plan *plan;
    Writer *writer;
    Tracing *tracing;
    bool is_on_all_cpus;
} TrackBook;

typedef struct {
    ThreadKey key;
    Id thread;
    bool has_ended;
    bool sees_wakeups; // all of them, so that a wait without one was never a block

    // The span under way. After a gap, an unknown state is whichever the next record shows it to have been.
    SpanState state;
    uint64_t since_ns, earlier_ns;
    uint32_t cpu, moved_from;
    Id stack;
    bool has_run; // unless it has, a state of running is from /proc, and may be one of waiting for a CPU
    bool was_peeked_at; // for its stack

    // For what the kernel's own sum of its delays adds to those that were seen.
    bool knows_kernels_delay;
    int64_t delay_offset_ns; // the kernel's sum when `delay_ns` was 0
    uint64_t delay_ns;
    uint64_t unsplit_ns; // blocked time that may hide some, since the kernel was last asked
} Track;

// Ends the span under way, and starts one in `state`.
void track_turn(Track *track, const TrackBook *book, uint64_t time_ns, SpanEnd end, SpanState state);
// Writes the span so far, which goes on.
void track_cut(Track *track, const TrackBook *book, uint64_t time_ns);

void track_run(Track *track, const TrackBook *book, uint64_t time_ns, uint32_t cpu);
void track_leave_cpu(Track *track, const TrackBook *book, uint64_t time_ns, uint32_t cpu, bool blocks);
// `end` is END_WOKEN or END_INTERRUPT.
void track_wake(Track *track, const TrackBook *book, uint64_t time_ns, SpanEnd end, Id waker);

// Takes the kernel's sum of its delays at this time.
void track_settle_delay(Track *track, const TrackBook *book, uint64_t time_ns, uint64_t kernels_ns);

// When the span under way began.
static inline uint64_t track_start_ns(const Track *track)
{
    return track->since_ns - track->earlier_ns;
}
