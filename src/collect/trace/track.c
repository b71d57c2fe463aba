#include "collect/trace/track.h"

#include "base/parse.h"

static void add(Track *track, const TrackBook *book, SpanRecord span)
{
    if (!book->is_on_all_cpus && !number_list_contains(book->plan->cpus, (int)track->cpu))
        return;
    if (!track->thread)
        track->thread = tracing_thread(book->tracing, track->key.pid, track->key.tid);
    span.thread = track->thread;
    span.cpu = track->cpu;
    writer_add(book->writer, RECORD_SPAN, &span);
}

static void write_span(Track *track, const TrackBook *book, uint64_t time_ns, SpanEnd end, Id waker)
{
    uint64_t length_ns = time_ns - MIN(time_ns, track->since_ns);
    add(track, book,
        (SpanRecord){ time_ns, MIN(length_ns, SPAN_NS_MAX), track->earlier_ns, .state = track->state,
                      .end = end, .moved_from = track->moved_from,
                      .stack = track->state == SPAN_BLOCKED ? track->stack : 0, .waker = waker });
    track->since_ns += length_ns;
    track->earlier_ns += length_ns;
    track->moved_from = 0;
}

static void begin(Track *track, SpanState state)
{
    if (track->state == SPAN_RUNNABLE)
        track->delay_ns += track->earlier_ns;
    if (state != SPAN_BLOCKED)
        track->stack = 0;
    track->state = state;
    track->earlier_ns = 0;
    track->was_peeked_at = false;
}

void track_turn(Track *track, const TrackBook *book, uint64_t time_ns, SpanEnd end, SpanState state)
{
    write_span(track, book, time_ns, end, 0);
    begin(track, state);
}

void track_cut(Track *track, const TrackBook *book, uint64_t time_ns)
{
    track->thread = 0; // it may have been renamed
    if (time_ns > track->since_ns)
        write_span(track, book, time_ns, END_NONE, 0);
}

void track_run(Track *track, const TrackBook *book, uint64_t time_ns, uint32_t cpu)
{
    if (track->state == SPAN_RUNNING) {
        // If it has run, the record of its leaving is missing.
        track->state = track->has_run ? SPAN_UNKNOWN : SPAN_RUNNABLE;
    } else if (track->state != SPAN_RUNNABLE && track->sees_wakeups) {
        // It was woken before it had left its CPU, or before its records began.
        track->state = SPAN_RUNNABLE;
        track->earlier_ns = 0;
    } else if (track->state == SPAN_BLOCKED) {
        track->unsplit_ns += time_ns - MIN(time_ns, track_start_ns(track));
    }
    uint32_t last_cpu = track->cpu;
    if (track->state == SPAN_RUNNABLE || last_cpu == SAMPLE_CPU_UNKNOWN)
        track->cpu = cpu;
    track_turn(track, book, time_ns, track->state == SPAN_UNKNOWN ? END_NONE : END_RUNS, SPAN_RUNNING);
    track->moved_from = track->has_run && cpu != last_cpu ? last_cpu + 1 : 0;
    track->cpu = cpu;
    track->has_run = true;
}

void track_leave_cpu(Track *track, const TrackBook *book, uint64_t time_ns, uint32_t cpu, bool blocks)
{
    track->cpu = cpu;
    track->has_run = true;
    // If it was known to be waiting, the record of its return is missing.
    track->state = track->state == SPAN_RUNNING || track->state == SPAN_UNKNOWN ? SPAN_RUNNING : SPAN_UNKNOWN;
    track_turn(track, book, time_ns, blocks ? END_BLOCKS : END_PREEMPTED,
               blocks ? SPAN_BLOCKED : SPAN_RUNNABLE);
}

void track_wake(Track *track, const TrackBook *book, uint64_t time_ns, SpanEnd end, Id waker)
{
    track->state = SPAN_BLOCKED;
    write_span(track, book, time_ns, end, waker);
    begin(track, SPAN_RUNNABLE);
}

void track_settle_delay(Track *track, const TrackBook *book, uint64_t time_ns, uint64_t kernels_ns)
{
    int64_t unseen_ns = (int64_t)(kernels_ns - track->delay_ns) - track->delay_offset_ns;
    if (!track->knows_kernels_delay || unseen_ns > 0)
        track->delay_offset_ns += unseen_ns;
    if (track->knows_kernels_delay && unseen_ns > 0 && track->unsplit_ns)
        add(track, book,
            (SpanRecord){ time_ns, MIN((uint64_t)unseen_ns, track->unsplit_ns), .state = SPAN_HIDDEN_DELAY });
    track->knows_kernels_delay = true;
    track->unsplit_ns = 0;
}
