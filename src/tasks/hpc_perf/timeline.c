// Ranks and threads over time: in characters for a terminal, and in stretches for the browser.
#include "report/format.h"
#include "tasks/hpc_perf/tables.h"
#include "tasks/lane.h"

enum { TEXT_LANES_MAX = 16, TEXT_SLOTS = 60, MESSAGES_MAX = 5000 };

// The first are the kinds of wait.
typedef enum {
    STATE_MPI = WAIT_NONE,
    STATE_COMPUTE = WAIT_COLLECTIVE + 1,
    STATE_OPENMP,
    STATE_OUTSIDE,
    STATE_COUNT
} State;

static const char *state_name(State state)
{
    static const char *const names[STATE_COUNT] = {
        [STATE_MPI] = "MPI", [STATE_COMPUTE] = "compute", "OpenMP wait", "start or end"
    };
    return names[state] ? names[state] : wait_name((WaitKind)state);
}

// `stay` is NULL between calls.
typedef void StateVisitor(State state, const Stay *stay, Period period, void *context);

typedef struct {
    Period period;
    StateVisitor *visit;
    void *context;
} Walk;

static void pass(const Walk *walk, State state, const Stay *stay, uint64_t from_ns, uint64_t to_ns)
{
    if (period_overlap_ns(walk->period, from_ns, to_ns))
        walk->visit(state, stay,
                    (Period){ MAX(from_ns, walk->period.from_ns), MIN(to_ns, walk->period.to_ns) },
                    walk->context);
}

// What the other threads do between their calls is not known: one of OpenMP's is idle.
static void pass_gap(const Walk *walk, const Track *track, uint64_t from_ns, uint64_t to_ns)
{
    const Rank *rank = track->rank;
    if (track->number)
        return;
    pass(walk, STATE_OUTSIDE, NULL, from_ns, MIN(to_ns, rank->from_ns));
    pass(walk, STATE_COMPUTE, NULL, MAX(from_ns, rank->from_ns), MIN(to_ns, rank->to_ns));
    pass(walk, STATE_OUTSIDE, NULL, MAX(from_ns, rank->to_ns), to_ns);
}

static void walk_track(const Trace *trace, const Track *track, const Walk *walk)
{
    uint64_t time_ns = track->rank->began_ns;
    for (guint i = track_first_after(track, walk->period.from_ns);
         i < track->stays->len && time_ns < walk->period.to_ns; i++) {
        const Stay *stay = track_stay(track, i);
        ActivityKind kind = trace_site(trace, stay)->kind;
        State state = spent_on(kind) == SPENT_OUTSIDE    ? STATE_OUTSIDE
                      : spent_on(kind) == SPENT_PARALLEL ? STATE_COMPUTE
                      : activity_is_mpi(kind)            ? STATE_MPI
                                                         : STATE_OPENMP;
        pass_gap(walk, track, time_ns, stay->begin_ns);
        pass(walk, (State)stay->wait, stay, stay->begin_ns, stay->begin_ns + stay->waited_ns);
        pass(walk, state, stay, stay->begin_ns + stay->waited_ns, stay->end_ns);
        time_ns = stay->end_ns;
    }
    pass_gap(walk, track, time_ns, track->rank->seen_ns);
}

static int more_critical_first(const void *a, const void *b)
{
    return COMPARE((*(Rank *const *)b)->critical_s, (*(Rank *const *)a)->critical_s);
}

static int lower_track_first(const void *a, const void *b)
{
    const Track *first = *(Track *const *)a, *second = *(Track *const *)b;
    return COMPARE(int_map_pair(first->rank->number, first->number),
                   int_map_pair(second->rank->number, second->number));
}

// Of Track *. Main threads go before others. Of too many ranks, half are those that are most on the critical
// path, and the rest are spread over the job.
static GPtrArray *choose_tracks(const Trace *trace, const Args *args, guint most, guint *available)
{
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();
    *available = 0;
    POINTERS_FOR_EACH(Rank, rank, trace->world->ranks) {
        if (rank_is_chosen(rank, args)) {
            g_ptr_array_add(ranks, rank);
            *available += rank->trail->tracks->len;
        }
    }
    g_ptr_array_sort(ranks, more_critical_first);
    guint critical = 0, count = MIN(ranks->len, most);
    while (critical < count / 2 && ((Rank *)ranks->pdata[critical])->critical_s > 0)
        critical++;
    GPtrArray *tracks = g_ptr_array_new();
    for (guint thread = 0, before = G_MAXUINT; tracks->len != before; thread++) {
        before = tracks->len;
        for (guint i = 0; i < count && tracks->len < most; i++) {
            guint index = i < critical ? i
                                       : critical + (guint)((uint64_t)(i - critical) *
                                                            (ranks->len - critical) / (count - critical));
            const GPtrArray *own = ((Rank *)ranks->pdata[index])->trail->tracks;
            if (thread < own->len)
                g_ptr_array_add(tracks, own->pdata[thread]);
        }
    }
    g_ptr_array_sort(tracks, lower_track_first);
    return tracks;
}

static const char *label_of(const Trace *trace, const Track *track)
{
    Report *report = trace->world->report;
    if (!trace->world->has_mpi && trace->world->ranks->len == 1)
        return report_printf(report, "thread %u", track->number);
    return track->number ? report_printf(report, "rank %u.%u", track->rank->number, track->number)
                         : report_printf(report, "rank %u", track->rank->number);
}

typedef struct {
    Period period;
    uint64_t ns[TEXT_SLOTS][STATE_COUNT];
} Strip;

static uint64_t slot_ns_of(Period period)
{
    return (period.to_ns - period.from_ns) / TEXT_SLOTS + 1;
}

static void add_to_strip(State state, G_GNUC_UNUSED const Stay *stay, Period period, void *context)
{
    Strip *strip = context;
    uint64_t slot_ns = slot_ns_of(strip->period), start_ns = strip->period.from_ns;
    for (uint64_t slot = (period.from_ns - start_ns) / slot_ns; slot <= (period.to_ns - start_ns) / slot_ns;
         slot++)
        strip->ns[slot][state] +=
            period_overlap_ns(period, start_ns + slot * slot_ns, start_ns + (slot + 1) * slot_ns);
}

// What a slot's character leaves out is carried on to the next, so each state gets its true share of the
// line.
static const char *draw_strip(const Strip *strip, Report *report)
{
    static const char *const marks[STATE_COUNT + 1] = { "m", "s", "r", "c", "█", "o", "·", " " };
    g_autoptr(GString) text = g_string_new(NULL);
    double owed[STATE_COUNT + 1] = { 0 }, slot_ns = (double)slot_ns_of(strip->period);
    for (int slot = 0; slot < TEXT_SLOTS; slot++) {
        double idle_ns = slot_ns;
        int chosen = -1;
        for (int state = 0; state <= STATE_COUNT; state++) {
            double ns = state < STATE_COUNT ? (double)strip->ns[slot][state] : idle_ns;
            idle_ns -= ns;
            owed[state] += ns;
            if (ns > 0.02 * slot_ns && (chosen < 0 || owed[state] > owed[chosen]))
                chosen = state;
        }
        chosen = MAX(chosen, 0);
        owed[chosen] -= slot_ns;
        g_string_append(text, marks[chosen]);
    }
    return report_intern(report, g_strchomp(text->str));
}

static void count_message(const Operation *send, const Operation *receive, void *context)
{
    Strip *strip = context;
    if (receive->kind == OPERATION_RECEIVE && send->posted_ns >= strip->period.from_ns &&
        send->posted_ns < strip->period.to_ns)
        strip->ns[(send->posted_ns - strip->period.from_ns) / slot_ns_of(strip->period)][0]++;
}

static const char *draw_messages(const Trace *trace, Period period)
{
    static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    Strip strip = { period };
    trace_visit_messages(trace, count_message, &strip);
    uint64_t most = 1;
    for (int slot = 0; slot < TEXT_SLOTS; slot++)
        most = MAX(most, strip.ns[slot][0]);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int slot = 0; slot < TEXT_SLOTS; slot++)
        g_string_append(text, bars[(strip.ns[slot][0] * (G_N_ELEMENTS(bars) - 1) + most - 1) / most]);
    return report_intern(trace->world->report, g_strchomp(text->str));
}

static const char *draw_axis(Period period, Report *report)
{
    g_autofree char *from = format_cell(UNIT_SECONDS, cell_duration(period.from_ns)),
                    *to = format_cell(UNIT_SECONDS, cell_duration(period.to_ns));
    int gap = TEXT_SLOTS - (int)g_utf8_strlen(from, -1) - (int)g_utf8_strlen(to, -1);
    return report_printf(report, "%s%*s%s", from, gap, "", to);
}

void add_text_timeline(const Trace *trace, Period period, const Args *args)
{
    Report *report = trace->world->report;
    guint available;
    g_autoptr(GPtrArray) tracks = choose_tracks(trace, args, TEXT_LANES_MAX, &available);
    const Column columns[] = {
        { "lane", "", UNIT_TEXT, .key = true },
        { "course", draw_axis(period, report), UNIT_TEXT },
        { 0 },
    };
    Table *table =
        report_add_table(report, "course",
                         tracks->len < available
                             ? report_printf(report, "Timeline of %u of %u threads", tracks->len, available)
                             : "Timeline",
                         VIEW_TABLE, columns);
    POINTERS_FOR_EACH(const Track, track, tracks) {
        Strip strip = { period };
        walk_track(trace, track, &(Walk){ period, add_to_strip, &strip });
        TABLE_ADD_ROW(table, cell_text(label_of(trace, track)), cell_text(draw_strip(&strip, report)));
    }
    if (trace->messages)
        TABLE_ADD_ROW(table, cell_text("messages"), cell_text(draw_messages(trace, period)));
    TABLE_ADD_ROW(table, cell_text("key"), cell_text("█ compute   m MPI   o OpenMP wait   · start or end"));
    if (trace->world->has_mpi)
        TABLE_ADD_ROW(table, cell_text(""), cell_text("s late sender   r late receiver   c collective wait"));
}

// A stretch holds a state and, above that, 0 or 1 more than the index of a site.
enum { STATE_BITS = 3 };

static void add_to_lane(State state, const Stay *stay, Period period, void *lane)
{
    lane_add(lane,
             (Stretch){ period.from_ns, period.to_ns, (stay ? stay->site + 1 : 0) << STATE_BITS | state });
}

static void add_lanes_table(const Trace *trace, const GPtrArray *tracks, guint available, Period period)
{
    static const Column columns[] = {
        { "lane", "Thread", UNIT_TEXT, .key = true },
        { "start_s", "Start", UNIT_SECONDS, .key = true },
        { "end_s", "End", UNIT_SECONDS },
        { "state", "State", UNIT_TEXT },
        { "site", "In", UNIT_TEXT },
        { 0 },
    };
    Report *report = trace->world->report;
    Table *table = report_add_table(report, "timeline", "Timeline", VIEW_TIMELINE, columns);
    table->text_rows = 0;
    table->meaning =
        tracks->len < available
            ? report_printf(report, "%u of %u threads: --rank chooses others. " LANE_COARSE_MEANING,
                            tracks->len, available)
            : LANE_COARSE_MEANING;
    g_autofree const char **words = g_new0(const char *, trace->world->sites->len + 1);
    POINTERS_FOR_EACH(const Site, site, trace->world->sites)
        words[site->index + 1] = site_words(site, report);
    POINTERS_FOR_EACH(const Track, track, tracks) {
        uint64_t stays = track_first_after(track, period.to_ns) - track_first_after(track, period.from_ns);
        g_autoptr(Lane) lane = lane_new(period.from_ns, period.to_ns, 2 * stays, tracks->len);
        walk_track(trace, track, &(Walk){ period, add_to_lane, lane });
        const char *label = label_of(trace, track);
        ARRAY_FOR_EACH(const Stretch, stretch, lane->stretches)
            TABLE_ADD_ROW(table, cell_text(label), cell_duration(stretch->start_ns),
                          cell_duration(stretch->end_ns),
                          cell_text(state_name(stretch->what % (1 << STATE_BITS))),
                          cell_text(words[stretch->what >> STATE_BITS]));
    }
}

typedef struct {
    const Operation *send, *receive;
    uint64_t waited_ns;
} Arrow;

typedef struct {
    const Trace *trace;
    Period period;
    const bool *is_shown; // by track
    GArray *all;          // of Arrow
    uint64_t count;
} Arrows;

static int longer_wait_first(const void *a, const void *b)
{
    return COMPARE(((const Arrow *)b)->waited_ns, ((const Arrow *)a)->waited_ns);
}

static void keep_longest(GArray *arrows)
{
    g_array_sort(arrows, longer_wait_first);
    g_array_set_size(arrows, MIN(arrows->len, MESSAGES_MAX));
}

static uint64_t waited_for(const Trace *trace, StayId waiter, StayId cause)
{
    const Stay *stay = waiter.track ? trace_stay(trace, waiter) : NULL;
    return stay && stay->cause.track == cause.track && stay->cause.index == cause.index ? stay->waited_ns : 0;
}

static void add_arrow(const Operation *send, const Operation *receive, void *context)
{
    Arrows *arrows = context;
    const Trace *trace = arrows->trace;
    if (receive->kind != OPERATION_RECEIVE || !arrows->is_shown[send->posted.track] ||
        !arrows->is_shown[receive->ended.track] || send->posted_ns >= arrows->period.to_ns ||
        trace_stay(trace, receive->ended)->end_ns < arrows->period.from_ns)
        return;
    Arrow arrow = { send, receive,
                    waited_for(trace, receive->ended, send->posted) +
                        waited_for(trace, send->ended, receive->posted) };
    arrows->count++;
    if (g_array_append_val(arrows->all, arrow)->len == 2 * MESSAGES_MAX)
        keep_longest(arrows->all);
}

// clang-format off
#define LINK_COLUMNS                                          \
    { "from", "From", UNIT_TEXT, .key = true },               \
    { "to", "To", UNIT_TEXT, .key = true },                   \
    { "start_s", "Start", UNIT_SECONDS, .key = true },        \
    { "end_s", "End", UNIT_SECONDS }
// clang-format on

static void add_messages_table(const Trace *trace, const GPtrArray *tracks, Period period)
{
    static const Column columns[] = {
        LINK_COLUMNS,
        { "wait_s", "Waited for", UNIT_SECONDS },
        { "bytes", "Bytes", UNIT_BYTES },
        { "tag", "Tag", UNIT_ID },
        { "send_site", "Sent in", UNIT_TEXT },
        { "receive_site", "Received in", UNIT_TEXT },
        { 0 },
    };
    g_autofree bool *is_shown = g_new0(bool, trace->tracks->len);
    POINTERS_FOR_EACH(const Track, track, tracks)
        is_shown[track->index] = true;
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Arrow));
    Arrows arrows = { trace, period, is_shown, all };
    trace_visit_messages(trace, add_arrow, &arrows);
    keep_longest(all);

    Report *report = trace->world->report;
    Table *table =
        report_add_table(report, "timeline_messages", "Messages in the timeline", VIEW_TABLE, columns);
    table->text_rows = 0;
    table->meaning = report_printf(
        report, "%u of the %" G_GUINT64_FORMAT " between its threads, the longest waited for first.",
        all->len, arrows.count);
    ARRAY_FOR_EACH(const Arrow, arrow, all) {
        const Stay *sent = trace_stay(trace, arrow->send->posted),
                   *received = trace_stay(trace, arrow->receive->ended);
        TABLE_ADD_ROW(table, cell_text(label_of(trace, trace_track(trace, arrow->send->posted))),
                      cell_text(label_of(trace, trace_track(trace, arrow->receive->ended))),
                      cell_duration(sent->begin_ns), cell_duration(received->end_ns),
                      cell_duration(arrow->waited_ns), cell_count(arrow->receive->bytes),
                      cell_count(arrow->send->tag), cell_text(site_words(trace_site(trace, sent), report)),
                      cell_text(site_words(trace_site(trace, received), report)));
    }
}

static void add_path_table(const Trace *trace, const GArray *path, Period period)
{
    static const Column columns[] = { LINK_COLUMNS, { 0 } };
    Table *table = report_add_table(trace->world->report, "timeline_path", "Critical path in the timeline",
                                    VIEW_TABLE, columns);
    table->text_rows = 0;
    table->meaning = LANE_COARSE_MEANING;
    g_autoptr(Lane) lane = lane_new(period.from_ns, period.to_ns, path->len, 1);
    ARRAY_FOR_EACH(const Leg, leg, path)
        lane_add(lane, (Stretch){ leg->period.from_ns, leg->period.to_ns, leg->track->index });
    for (guint i = 0; i < lane->stretches->len; i++) {
        const Stretch *stretch = &g_array_index(lane->stretches, Stretch, i);
        const char *label = label_of(trace, trace->tracks->pdata[stretch->what]);
        TABLE_ADD_ROW(table, cell_text(label), cell_text(label), cell_duration(stretch->start_ns),
                      cell_duration(stretch->end_ns));
    }
}

void add_timeline_tables(const Trace *trace, const GArray *path, Period period, const Args *args)
{
    guint available;
    g_autoptr(GPtrArray) tracks = choose_tracks(trace, args, LANES_MAX, &available);
    add_lanes_table(trace, tracks, available, period);
    if (trace->messages)
        add_messages_table(trace, tracks, period);
    if (path)
        add_path_table(trace, path, period);
}
