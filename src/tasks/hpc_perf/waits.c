// Wait states: who waits where, for whom; and the single calls that waited longest.
#include "tasks/hpc_perf/tables.h"

// The waits of one kind, at one site, for calls at another.
typedef struct {
    WaitKind wait;
    const Site *site, *cause;
    uint64_t count, passed_on_ns;
    double
        knock_on_s; // the waiting at collectives that these cause; or, below 0, that which others cause here
    Spread time_s;
    IntMap by_pair;  // the time that each rank waited for each other
    IntMap by_cause; // and that all waited for each
} WaitSum;

typedef struct {
    const Trace *trace;
    GPtrArray *sums;    // of WaitSum *
    IntMap by_sites;    // to WaitSum *
    uint64_t **earlier; // by track, if it was needed: for each stay, the waiting of those before it
    IntMap delays;      // by late call of a collective: 1 more than its thread's delay
    IntMap knock_ons;   // by the same: the waiting for it that this delay causes
    GArray *worst;      // of StayId, the longest wait first
    guint worst_count;
} Waits;

static void wait_sum_free(void *pointer)
{
    WaitSum *sum = pointer;
    int_map_clear(&sum->by_pair);
    int_map_clear(&sum->by_cause);
    g_free(sum);
}

static uint64_t waited_until(Waits *waits, const Track *track, uint64_t time_ns)
{
    uint64_t *earlier = waits->earlier[track->index];
    if (!earlier) {
        earlier = waits->earlier[track->index] = g_new0(uint64_t, track->stays->len + 1);
        for (guint i = 0; i < track->stays->len; i++)
            earlier[i + 1] = earlier[i] + track_stay(track, i)->waited_ns;
    }
    guint index = track_first_after(track, time_ns);
    const Stay *stay = index < track->stays->len ? track_stay(track, index) : NULL;
    return earlier[index] + (stay ? MIN(stay->waited_ns, time_ns - MIN(time_ns, stay->begin_ns)) : 0);
}

// Of the many that wait for one late call, the one that waited longest stands for all.
static void keep_if_worst(Waits *waits, StayId id)
{
    const Stay *stay = trace_stay(waits->trace, id);
    GArray *worst = waits->worst;
    guint place = worst->len;
    while (place &&
           trace_stay(waits->trace, g_array_index(worst, StayId, place - 1))->waited_ns < stay->waited_ns)
        place--;
    if (place >= waits->worst_count)
        return;
    for (guint i = 0; i < worst->len; i++) {
        StayId cause = trace_stay(waits->trace, g_array_index(worst, StayId, i))->cause;
        if (cause.track != stay->cause.track || cause.index != stay->cause.index)
            continue;
        if (i < place)
            return;
        g_array_remove_index(worst, i);
        break;
    }
    g_array_insert_val(worst, place, id);
    g_array_set_size(worst, MIN(worst->len, waits->worst_count));
}

static uint64_t key_of(const Trace *trace, const Stay *stay)
{
    return int_map_pair(stay->site << 2 | stay->wait, trace_stay(trace, stay->cause)->site);
}

// The stay before this one, if it is not a collective's; or else NULL.
static const Stay *back_to_collective(const Trace *trace, StayId *id)
{
    const Stay *stay = id->index ? track_stay(trace_track(trace, *id), --id->index) : NULL;
    return stay && !activity_is_collective(trace_site(trace, stay)->kind) ? stay : NULL;
}

static uint64_t waited_for_message_ns(const Stay *stay)
{
    return stay->wait == WAIT_COLLECTIVE ? 0 : stay->waited_ns;
}

// A thread's waiting for messages, from its last collective up to this call.
static uint64_t delay_ns(const Trace *trace, StayId id)
{
    uint64_t sum_ns = 0;
    for (const Stay *stay; (stay = back_to_collective(trace, &id));)
        sum_ns += waited_for_message_ns(stay);
    return sum_ns;
}

// A rank that waited longer for messages than another is late for their next collective by that much.
static uint64_t note_knock_on(Waits *waits, StayId waiter, uint64_t waited_ns)
{
    StayId late = trace_stay(waits->trace, waiter)->cause;
    uint64_t key = int_map_pair(late.track, late.index);
    if (!int_map_get(&waits->delays, key))
        int_map_set(&waits->delays, key, 1 + delay_ns(waits->trace, late));
    uint64_t late_ns = int_map_get(&waits->delays, key) - 1;
    uint64_t caused_ns = late_ns ? MIN(late_ns - MIN(late_ns, delay_ns(waits->trace, waiter)), waited_ns) : 0;
    if (caused_ns)
        int_map_add(&waits->knock_ons, key, caused_ns);
    return caused_ns;
}

static void charge_knock_ons(const Waits *waits)
{
    INT_MAP_FOR_EACH(slot, &waits->knock_ons) {
        double per_ns = seconds_of(slot->value) / (double)(int_map_get(&waits->delays, slot->key) - 1);
        StayId id = { slot->key >> 32, (guint32)slot->key };
        for (const Stay *stay; (stay = back_to_collective(waits->trace, &id));) {
            uint64_t waited_ns = waited_for_message_ns(stay);
            WaitSum *sum =
                waited_ns ? (WaitSum *)int_map_get(&waits->by_sites, key_of(waits->trace, stay)) : NULL;
            if (sum)
                sum->knock_on_s += per_ns * (double)waited_ns;
        }
    }
}

static void add_wait(Waits *waits, const Track *track, guint index, Period period)
{
    const Trace *trace = waits->trace;
    const Stay *stay = track_stay(track, index);
    uint64_t from_ns = MAX(stay->begin_ns, period.from_ns);
    uint64_t waited_ns = period_overlap_ns(period, stay->begin_ns, stay->begin_ns + stay->waited_ns);
    if (!waited_ns)
        return;
    const Stay *cause = trace_stay(trace, stay->cause);
    uint64_t key = key_of(trace, stay);
    WaitSum *sum = (WaitSum *)int_map_get(&waits->by_sites, key);
    if (!sum) {
        sum = g_new(WaitSum, 1);
        *sum = (WaitSum){ stay->wait, trace_site(trace, stay), trace_site(trace, cause) };
        g_ptr_array_add(waits->sums, sum);
        int_map_set(&waits->by_sites, key, (uintptr_t)sum);
    }
    const Track *late = trace_track(trace, stay->cause);
    sum->count++;
    sum->passed_on_ns += waited_until(waits, late, from_ns + waited_ns) - waited_until(waits, late, from_ns);
    spread_add(&sum->time_s, track->rank->number, seconds_of(waited_ns));
    int_map_add(&sum->by_pair, int_map_pair(track->rank->number, late->rank->number), waited_ns);
    int_map_add(&sum->by_cause, late->rank->number, waited_ns);
    StayId id = { track->index, index };
    if (stay->wait == WAIT_COLLECTIVE)
        sum->knock_on_s -= seconds_of(note_knock_on(waits, id, waited_ns));
    keep_if_worst(waits, id);
}

// Among those whose keys have these low bits. Of equals, that of the lowest key.
static IntMapSlot largest(const IntMap *map, uint64_t mask, uint64_t bits)
{
    IntMapSlot found = { 0 };
    INT_MAP_FOR_EACH(slot, map)
        if ((slot->key & mask) == bits &&
            (slot->value > found.value || (slot->value == found.value && slot->key < found.key)))
            found = *slot;
    return found;
}

static int longer_sum_first(const void *a, const void *b)
{
    return COMPARE((*(WaitSum *const *)b)->time_s.sum, (*(WaitSum *const *)a)->time_s.sum);
}

static void add_sums_table(const Waits *waits)
{
    static const Column columns[] = {
        { "kind", "State", UNIT_TEXT, .key = true },
        { "site", "Waits in", UNIT_TEXT, .key = true },
        { "wait_s", "Waited", UNIT_SECONDS, METHOD_COUNTED, .meaning = "Summed over ranks." },
        { "cause_rank", "For rank", UNIT_ID, .meaning = "The one that is waited for most." },
        { "cause_at", "To reach", UNIT_TEXT },
        { "cause_site", "Its call", UNIT_TEXT, .key = true, .detail = true },
        { "ranks", "Ranks", UNIT_COUNT, .if_room = true, .meaning = "How many wait." },
        { "count", "Waits", UNIT_COUNT, METHOD_COUNTED, .if_room = true },
        { "cause_share", "Its share", UNIT_RATIO, METHOD_COUNTED, .detail = true,
          .meaning = "The part of the waiting that is for that rank." },
        { "rank", "Rank", UNIT_ID, .detail = true, .meaning = "The one that waits longest for that rank." },
        { "rank_wait_s", "It waits", UNIT_SECONDS, METHOD_COUNTED, .detail = true },
        { "passed_on_share", "Passed on", UNIT_RATIO, METHOD_COUNTED, .detail = true,
          .meaning = "The part of the waiting in which the late rank was itself waiting." },
        { "knock_on_s", "Knock-on", UNIT_SECONDS, METHOD_MODELLED, .detail = true,
          .meaning = "The waiting at collectives that follows from it; of a collective, less than 0." },
        { "gain_s", "Gain", UNIT_SECONDS, METHOD_MODELLED, .detail = true,
          .meaning = "If the waiting and its knock-on were work, which all ranks shared evenly." },
        { "is_late_sender", "Late sender", UNIT_FLAG, .detail = true },
        { "is_late_receiver", "Late receiver", UNIT_FLAG, .detail = true },
        { "call", "Call", UNIT_TEXT, .detail = true },
        { "place", "Site", UNIT_TEXT, .detail = true },
        PLACE_COLUMNS,
        { "cause_file", "Cause's file", UNIT_PATH, .detail = true },
        { "cause_line", "Cause's line", UNIT_ID, .detail = true },
        { 0 },
    };
    const World *world = waits->trace->world;
    Report *report = world->report;
    Table *table = report_add_table(report, "waits", "Wait states", VIEW_TABLE, columns);
    table->meaning = "Time in a call before the rank that it needs had begun its own.";
    table->text_rows = TEXT_ROWS;
    g_ptr_array_sort(waits->sums, longer_sum_first);
    POINTERS_FOR_EACH(const WaitSum, sum, waits->sums) {
        IntMapSlot cause = largest(&sum->by_cause, 0, 0),
                   pair = largest(&sum->by_pair, UINT32_MAX, cause.key);
        double wait_s = sum->time_s.sum;
        TABLE_ADD_ROW(
            table, cell_text(wait_name(sum->wait)), cell_text(site_words(sum->site, report)),
            cell_number(wait_s), cell_count(cause.key), cell_text(place_in_brief(&sum->cause->place, report)),
            cell_text(site_words(sum->cause, report)), cell_count(sum->time_s.ranks), cell_count(sum->count),
            cell_number(seconds_of(cause.value) / wait_s), cell_count(pair.key >> 32),
            cell_duration(pair.value), cell_number(seconds_of(sum->passed_on_ns) / wait_s),
            cell_number(sum->knock_on_s), cell_number(world_mean(world, fmax(wait_s + sum->knock_on_s, 0))),
            cell_number(sum->wait == WAIT_LATE_SENDER), cell_number(sum->wait == WAIT_LATE_RECEIVER),
            cell_text(sum->site->name), cell_text(sum->site->place.words), PLACE_CELLS(sum->site->place),
            cell_text(sum->cause->place.file), cell_if(sum->cause->place.line, sum->cause->place.line));
    }
}

// What the operations that a call ended gave or got.
static uint64_t bytes_of(const Trace *trace, StayId id)
{
    uint64_t bytes = 0;
    ARRAY_FOR_EACH(const Operation, operation, trace_track(trace, id)->rank->trail->operations)
        if (operation->ended.track == id.track && operation->ended.index == id.index)
            bytes += MAX(operation->bytes, operation->received_bytes);
    return bytes;
}

static void add_worst_table(const Waits *waits)
{
    // They have no method, as one run's calls are none of another's, and so are not compared.
    static const Column columns[] = {
        { "start_s", "At", UNIT_SECONDS, .key = true },
        { "rank", "Rank", UNIT_ID, .key = true },
        { "site", "Call", UNIT_TEXT },
        { "time_s", "Took", UNIT_SECONDS },
        { "wait_s", "Waited", UNIT_SECONDS },
        { "cause_rank", "For rank", UNIT_ID },
        { "bytes", "Bytes", UNIT_BYTES },
        { "kind", "State", UNIT_TEXT, .if_room = true },
        { "cause_site", "To reach", UNIT_TEXT, .if_room = true },
        { "callers", "Called through", UNIT_CALL_PATH, .detail = true },
        { 0 },
    };
    const Trace *trace = waits->trace;
    Report *report = trace->world->report;
    Table *table =
        report_add_table(report, "worst_calls", "Least efficient communications", VIEW_TABLE, columns);
    table->meaning = "The single calls that waited longest, one for each late call. Their times are counted.";
    ARRAY_FOR_EACH(const StayId, id, waits->worst) {
        const Stay *stay = trace_stay(trace, *id);
        TABLE_ADD_ROW(table, cell_duration(stay->begin_ns), cell_count(trace_track(trace, *id)->rank->number),
                      cell_text(site_words(trace_site(trace, stay), report)),
                      cell_duration(stay->end_ns - stay->begin_ns), cell_duration(stay->waited_ns),
                      cell_count(trace_track(trace, stay->cause)->rank->number),
                      cell_count(bytes_of(trace, *id)), cell_text(wait_name(stay->wait)),
                      cell_text(site_words(trace_site(trace, trace_stay(trace, stay->cause)), report)),
                      cell_text(trace_site(trace, stay)->path));
    }
}

static void add_trust(const Trace *trace)
{
    Report *report = trace->world->report;
    report_add_fact(report, FACT_TRUST, (Column){ "matched_messages", "Messages matched", UNIT_COUNT },
                    cell_count(trace->messages));
    report_add_fact(report, FACT_TRUST,
                    (Column){ "unmatched_messages", "Unmatched", UNIT_COUNT, .detail = !trace->unmatched,
                              .meaning = "Sends and receives whose partner is not in the recording." },
                    cell_count(trace->unmatched));
    report_add_fact(
        report, FACT_TRUST,
        (Column){ "reversed_messages", "Received before sent", UNIT_COUNT, .detail = !trace->reversed,
                  .meaning = "By the hosts' clocks, which then differ by more than a message takes." },
        cell_count(trace->reversed));
}

void add_wait_tables(const Trace *trace, Period period, guint worst_count)
{
    g_autoptr(GPtrArray) sums = g_ptr_array_new_with_free_func(wait_sum_free);
    g_autoptr(GArray) worst = g_array_new(false, false, sizeof(StayId));
    g_autofree uint64_t **earlier = g_new0(uint64_t *, trace->tracks->len);
    Waits waits = { trace, sums, .earlier = earlier, .worst = worst, .worst_count = worst_count };
    // A rank's tracks need not lie together among all.
    POINTERS_FOR_EACH(const Rank, rank, trace->world->ranks)
        POINTERS_FOR_EACH(const Track, track, rank->trail->tracks)
            for (guint i = 0; i < track->stays->len; i++)
                add_wait(&waits, track, i, period);
    charge_knock_ons(&waits);
    add_sums_table(&waits);
    add_worst_table(&waits);
    add_trust(trace);
    for (guint i = 0; i < trace->tracks->len; i++)
        g_free(earlier[i]);
    int_map_clear(&waits.by_sites);
    int_map_clear(&waits.delays);
    int_map_clear(&waits.knock_ons);
}
