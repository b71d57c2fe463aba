// The chain of work, with no waiting in it, that decides when the last rank ends.
#include "tasks/hpc_perf/tables.h"

static void add_leg(GArray *path, const Track *track, uint64_t from_ns, uint64_t to_ns, Period period)
{
    if (period_overlap_ns(period, from_ns, to_ns))
        g_array_append_vals(path, &(Leg){ track, { MAX(from_ns, period.from_ns), MIN(to_ns, period.to_ns) } },
                            1);
}

static int earlier_leg_first(const void *a, const void *b)
{
    return COMPARE(((const Leg *)a)->period.from_ns, ((const Leg *)b)->period.from_ns);
}

// It goes back from the end, and at each wait on to the thread that was waited for. No stay is passed twice,
// so clocks that disagree cannot lead it in a circle.
GArray *critical_path_find(const Trace *trace, Period period)
{
    const Rank *last = trace->world->ranks->pdata[0];
    POINTERS_FOR_EACH(const Rank, rank, trace->world->ranks)
        last = rank->to_ns > last->to_ns ? rank : last;
    g_autofree guint *left =
        g_new(guint, trace->tracks->len); // how many of a track's stays are not passed yet
    for (guint i = 0; i < trace->tracks->len; i++)
        left[i] = ((const Track *)trace->tracks->pdata[i])->stays->len;

    GArray *path = g_array_new(false, false, sizeof(Leg));
    uint64_t time_ns = last->to_ns;
    for (const Track *track = last->trail->tracks->pdata[0]; track;) {
        const Stay *wait = NULL;
        while (!wait && left[track->index]) {
            const Stay *stay = track_stay(track, --left[track->index]);
            wait = stay->waited_ns && stay->begin_ns + stay->waited_ns <= time_ns ? stay : NULL;
        }
        // Before its first call, a thread is led by the main one.
        uint64_t from_ns = wait            ? wait->begin_ns + wait->waited_ns
                           : track->number ? MIN(track_stay(track, 0)->begin_ns, time_ns)
                                           : track->rank->from_ns;
        add_leg(path, track, from_ns, time_ns, period);
        time_ns = from_ns;
        track = wait            ? trace_track(trace, wait->cause)
                : track->number ? track->rank->trail->tracks->pdata[0]
                                : NULL;
    }
    g_array_sort(path, earlier_leg_first);
    return path;
}

// A site's call, or the work that leads up to it.
typedef struct {
    const Site *site; // NULL for work that no call follows
    bool is_work;
    uint64_t path_ns, all_ns;
    IntMap by_rank; // on the path
} Step;

typedef struct {
    const Trace *trace;
    Step *steps; // two for each site, and then the last work
    guint count;
} Steps;

static void credit(const Steps *steps, guint index, const Rank *on_path, uint64_t ns)
{
    Step *step = &steps->steps[index];
    *(on_path ? &step->path_ns : &step->all_ns) += ns;
    if (on_path && ns)
        int_map_add(&step->by_rank, on_path->number, ns);
}

// Waiting is left out, and OpenMP counts as work.
static void account(const Steps *steps, const Track *track, Period period, const Rank *on_path)
{
    uint64_t time_ns = period.from_ns;
    for (guint i = track_first_after(track, time_ns); i < track->stays->len && time_ns < period.to_ns; i++) {
        const Stay *stay = track_stay(track, i);
        if (!activity_is_mpi(trace_site(steps->trace, stay)->kind))
            continue;
        credit(steps, 2 * stay->site + 1, on_path, period_overlap_ns(period, time_ns, stay->begin_ns));
        credit(steps, 2 * stay->site, on_path,
               period_overlap_ns(period, stay->begin_ns + stay->waited_ns, stay->end_ns));
        time_ns = stay->end_ns;
    }
    credit(steps, steps->count - 1, on_path, period_overlap_ns(period, time_ns, period.to_ns));
}

static int longer_step_first(const void *a, const void *b)
{
    return COMPARE(((const Step *)b)->path_ns, ((const Step *)a)->path_ns);
}

static void add_step(const World *world, const Step *step, double length_s, Table *table)
{
    Report *report = world->report;
    IntMapSlot most = { 0 };
    INT_MAP_FOR_EACH(slot, &step->by_rank)
        most = slot->value > most.value ? *slot : most;
    const char *site = step->site ? site_words(step->site, report) : "the end";
    Place place = step->site ? step->site->place : (Place){ 0 };
    uint64_t mean_ns = step->all_ns / world->ranks->len;
    TABLE_ADD_ROW(table, cell_text(step->is_work ? report_printf(report, "work before %s", site) : site),
                  cell_duration(step->path_ns), cell_number(seconds_of(step->path_ns) / length_s),
                  cell_duration(step->path_ns - MIN(step->path_ns, mean_ns)), cell_count(most.key),
                  cell_count(step->by_rank.count), cell_number(step->is_work), PLACE_CELLS(place),
                  cell_text(step->site ? step->site->path : NULL));
}

void add_critical_path_table(const Trace *trace, const GArray *path, Period period)
{
    static const Column columns[] = {
        { "step", "Step", UNIT_TEXT, .key = true },
        { "time_s", "Time", UNIT_SECONDS, METHOD_COUNTED },
        { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .meaning = "Of the path." },
        { "excess_s", "Over the mean", UNIT_SECONDS, METHOD_COUNTED,
          .meaning =
              "Less the ranks' mean time in it: what is lost by ranks being uneven, or taking turns." },
        { "rank", "Rank", UNIT_ID, .meaning = "The one that has most of it." },
        { "ranks", "Ranks", UNIT_COUNT, .if_room = true, .meaning = "In how many the path takes this step." },
        { "is_work", "Work", UNIT_FLAG, .detail = true },
        PLACE_COLUMNS,
        { "callers", "Called through", UNIT_CALL_PATH, .key = true, .detail = true },
        { 0 },
    };
    const World *world = trace->world;
    Table *table = report_add_table(world->report, "critical_path", "Critical path", VIEW_TABLE, columns);
    table->meaning =
        "The chain of work and calls that decides when the run ends. Only what is on it can shorten that.";
    table->text_rows = TEXT_ROWS / 2;

    guint count = 2 * world->sites->len + 1;
    g_autofree Step *all = g_new(Step, count);
    for (guint i = 0; i < count; i++)
        all[i] = i + 1 < count ? (Step){ world->sites->pdata[i / 2], i % 2 } : (Step){ .is_work = true };
    Steps steps = { trace, all, count };
    POINTERS_FOR_EACH(Rank, rank, world->ranks) {
        Period run = { MAX(rank->from_ns, period.from_ns), MIN(rank->to_ns, period.to_ns) };
        account(&steps, rank->trail->tracks->pdata[0], run, NULL);
        rank->critical_s = 0;
    }
    double length_s = 0;
    ARRAY_FOR_EACH(const Leg, leg, path) {
        account(&steps, leg->track, leg->period, leg->track->rank);
        leg->track->rank->critical_s += seconds_of(leg->period.to_ns - leg->period.from_ns);
        length_s += seconds_of(leg->period.to_ns - leg->period.from_ns);
    }
    qsort(all, count, sizeof *all, longer_step_first);
    for (guint i = 0; i < count; i++) {
        if (all[i].path_ns)
            add_step(world, &all[i], length_s, table);
        int_map_clear(&all[i].by_rank);
    }
}
