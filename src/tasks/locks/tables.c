#include "tasks/locks/tables.h"

#include "tasks/profile/call_tree.h"
#include "tasks/profile/place.h"
#include "tasks/profile/tables.h"

enum { TOP_LOCKS = 10, TOP_SITES = 8, TOP_PATHS = 4, TOP_IDLE = 5, SERIES_MAX = 6, SERIES_STEPS_MAX = 600 };

// clang-format off
#define WAIT_COLUMN \
    { "wait_s", "Waited", UNIT_SECONDS, METHOD_COUNTED, .meaning = "The time that threads waited for it, added up." }
#define WAITS_COLUMNS \
    { "waits", "Waits", UNIT_COUNT, METHOD_COUNTED, .meaning = "How many waits for it began." }, \
    { "longest_wait_s", "Longest", UNIT_SECONDS, METHOD_COUNTED, .meaning = "The longest of them." }
#define QUEUE_COLUMNS \
    { "mean_waiters", "Mean waiters", UNIT_FACTOR, METHOD_COUNTED, .detail = true, \
      .meaning = "The time waited over the elapsed time." }, \
    { "most_waiters", "Most waiters", UNIT_COUNT, METHOD_COUNTED, .detail = true, \
      .meaning = "The most threads that waited for one of its instances at once." }, \
    { "instances", "Instances", UNIT_COUNT, .detail = true, \
      .meaning = "How many of this name were waited for." }
#define PLACE_COLUMN \
    { "place", "Main line", UNIT_TEXT, .detail = true, .meaning = "That of its main holder, or else of its main waiter." }
#define SITE_WAIT_COLUMN \
    { "wait_s", "Waited", UNIT_SECONDS, METHOD_SAMPLED, \
      .meaning = "The time that a waiter waited here, or that others waited while a holder had the lock." }
#define LOCK_AND_ROLE_COLUMNS { "lock", "Lock", UNIT_TEXT, .key = true }, { "role", "Role", UNIT_TEXT, .key = true }
// clang-format on

#define QUEUE_CELLS(group, report)                                                              \
    cell_number(seconds_of((group)->sums.waited_ns) / report_fact(report, "elapsed_s").number), \
        cell_count((group)->sums.most_waiters), cell_count((group)->instances)

static const char *const role_names[] = { [ROLE_WAITER] = "waiter", [ROLE_HOLDER] = "holder" };

static Cell cell_ns(double ns)
{
    return cell_number(ns / NS_PER_S);
}

static Cell cell_function(const LockSite *site)
{
    return cell_text(site ? site->place.function->name : NULL);
}

static Cell cell_place(const Waits *waits, const LockGroup *group, Report *report)
{
    const LockSite *holder = is_contended(group) ? top_site(group, ROLE_HOLDER) : NULL;
    const LockSite *site = holder ? holder : top_site(group, ROLE_WAITER);
    return cell_text(site ? level_describe(waits->query->recording, site->place, report) : NULL);
}

static Cell cell_mean_hold(const LockSite *site)
{
    return site ? cell_ns(site->held_ns / site->holds) : cell_missing();
}

void add_locks_table(const Waits *waits, const GPtrArray *groups, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        WAIT_COLUMN,
        WAITS_COLUMNS,
        { "held_s", "Held", UNIT_SECONDS, METHOD_SAMPLED, .if_room = true,
          .meaning = "The time that it was held, from when it was first waited for." },
        { "mean_hold_s", "Mean hold", UNIT_SECONDS, METHOD_SAMPLED, .detail = true,
          .meaning = "That time over the number of holds." },
        { "kind", "Kind", UNIT_TEXT, .if_room = true },
        { "lock", "Lock", UNIT_TEXT, .key = true },
        { "holds", "Holds", UNIT_COUNT, METHOD_SAMPLED, .detail = true,
          .meaning = "How often it was held, from when it was first waited for." },
        QUEUE_COLUMNS,
        { "held_share", "Wait while held", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of the waiting that has a holder. The rest is mostly for waiters to wake and run." },
        { "long_hold_share", "Wait for long holds", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of the waiting that was for holds of 20 µs or more." },
        { "holder", "Main holder", UNIT_FUNCTION, .detail = true,
          .meaning = "The function for which others waited most." },
        { "holder_share", "Its share", UNIT_RATIO, METHOD_SAMPLED, .detail = true,
          .meaning = "The share of the waiting during which that function held the lock." },
        { "holder_hold_s", "Its mean hold", UNIT_SECONDS, METHOD_SAMPLED, .detail = true,
          .meaning = "How long that function holds the lock at a time." },
        { "stuck_s", "Unfinished wait", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "The longest wait that went on when collection, or its process, ended." },
        { "spins", "Spins", UNIT_FLAG, .detail = true, .meaning = "Whether its waiters use a CPU meanwhile." },
        { "has_holds", "Holds timed", UNIT_FLAG, .detail = true,
          .meaning = "Whether its main holder's holds were timed." },
        PLACE_COLUMN,
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "locks", "Contended locks", VIEW_TABLE, columns);
    table->meaning = "The locks that a thread had to wait for because another held them.";
    table->text_rows = TOP_LOCKS;
    POINTERS_FOR_EACH(const LockGroup, group, groups) {
        if (!is_contended(group))
            continue;
        const LockUseRecord *sums = &group->sums;
        const LockSite *holder = top_site(group, ROLE_HOLDER);
        double holds = sums->holds ? (double)sums->holds : NAN,
               held_ns = sums->holds ? (double)sums->held_ns : NAN;
        TABLE_ADD_ROW(
            table, cell_duration(sums->waited_ns), cell_count(sums->waits), cell_duration(sums->longest_ns),
            cell_ns(held_ns), cell_ns(held_ns / holds), cell_text(lock_kind_name(group->kind)),
            cell_text(group->name), cell_number(holds), QUEUE_CELLS(group, report),
            cell_number(holder ? group->roles[ROLE_HOLDER].waited_ns / (double)sums->waited_ns : NAN),
            cell_number(sums->holds ? MIN(group->for_long_ns / (double)sums->waited_ns, 1) : NAN),
            cell_function(holder), cell_number(holder ? holder->waited_ns / (double)sums->waited_ns : NAN),
            cell_mean_hold(holder), cell_duration(sums->stuck_ns), cell_number(group->kind == LOCK_SPIN),
            cell_number(holder && holder->holds > 0), cell_place(waits, group, report));
    }
}

void add_idle_table(const Waits *waits, const GPtrArray *groups, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        WAIT_COLUMN,
        WAITS_COLUMNS,
        { "kind", "Kind", UNIT_TEXT },
        { "object", "Waiting on", UNIT_TEXT, .key = true },
        { "waiter", "Mostly in", UNIT_FUNCTION, .if_room = true, .meaning = "The function that waited most." },
        QUEUE_COLUMNS,
        { "is_barrier", "Barrier", UNIT_FLAG, .detail = true },
        PLACE_COLUMN,
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "idle", "Idle waiting", VIEW_TABLE, columns);
    table->meaning = "Waiting for work, for other threads or for time to pass. It is no contention.";
    table->text_rows = TOP_IDLE;
    POINTERS_FOR_EACH(const LockGroup, group, groups)
        if (!is_contended(group))
            TABLE_ADD_ROW(table, cell_duration(group->sums.waited_ns), cell_count(group->sums.waits),
                          cell_duration(group->sums.longest_ns), cell_text(lock_kind_name(group->kind)),
                          cell_text(group->name), cell_function(top_site(group, ROLE_WAITER)),
                          QUEUE_CELLS(group, report), cell_number(group->kind == LOCK_BARRIER),
                          cell_place(waits, group, report));
}

// Both tables have the time in their first column.
static int longer_first(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(((const Cell *)b)->number, ((const Cell *)a)->number);
}

static void sort_rows(Table *table)
{
    if (table_row_count(table))
        g_qsort_with_data(table->cells->data, (int)table_row_count(table), table->column_count * sizeof(Cell),
                          longer_first, NULL);
}

// Idle waiting has its sites and paths shown only when it is all that was asked for.
static guint roles_shown(const GPtrArray *groups, const LockGroup *group)
{
    return is_contended(group) ? 2 : groups->len == 1;
}

void add_lock_sites_table(const Waits *waits, const GPtrArray *groups, Report *report)
{
    // clang-format off
    static const Column columns[] = {
        SITE_WAIT_COLUMN,
        LOCK_AND_ROLE_COLUMNS,
        FUNCTION_COLUMNS(false, true),
        { "file", "File", UNIT_PATH },
        { "line", "Line", UNIT_ID, .meaning = "Where a waiter mostly takes the lock, or a holder releases or takes it." },
        { "mean_hold_s", "Mean hold", UNIT_SECONDS, METHOD_SAMPLED, .if_room = true,
          .meaning = "How long a holder has the lock at a time." },
        { 0 },
    };
    // clang-format on
    Table *table = report_add_table(report, "sites", "Waiters and holders", VIEW_TABLE, columns);
    table->meaning =
        "Each wait counts for its waiter, and again for the function that held the lock meanwhile.";
    table->text_rows = TOP_SITES;
    POINTERS_FOR_EACH(const LockGroup, group, groups)
        for (LockRole role = 0; role < roles_shown(groups, group); role++)
            ARRAY_FOR_EACH(const LockSite, site, group->roles[role].sites)
                TABLE_ADD_ROW(table, cell_ns(site->waited_ns), cell_text(group->name),
                              cell_text(role_names[role]), FUNCTION_CELLS(site->place.function),
                              cell_text(recording_text(waits->query->recording, site->place.file)),
                              cell_line(site->place.line), cell_mean_hold(site));
    sort_rows(table);
}

void add_lock_paths_table(Waits *waits, const GPtrArray *groups, Report *report)
{
    static const Column columns[] = {
        SITE_WAIT_COLUMN,
        LOCK_AND_ROLE_COLUMNS,
        { "path", "Callers", UNIT_CALL_PATH, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "paths", "Their stacks", VIEW_TABLE, columns);
    table->meaning = "How the waiters and the holders came there.";
    table->text_rows = TOP_PATHS;
    POINTERS_FOR_EACH(const LockGroup, group, groups) {
        for (LockRole role = 0; role < roles_shown(groups, group); role++) {
            g_auto(Tallies) paths = tallies_new();
            ARRAY_FOR_EACH(const Tally, stack, group->roles[role].stacks.all) {
                g_autofree char *path = callers_path(&waits->callers, (Id)stack->id);
                tallies_add(&paths, (uintptr_t)report_intern(report, path), stack->weight, 0);
            }
            ARRAY_FOR_EACH(const Tally, path, paths.all)
                TABLE_ADD_ROW(table, cell_ns(path->weight), cell_text(group->name),
                              cell_text(role_names[role]), cell_text((const char *)path->id));
        }
    }
    sort_rows(table);
}

static void add_flame(const Waits *waits, const LockGroup *group, const RoleSums *role, Table *table)
{
    g_autoptr(GArray) none = g_array_new(false, false, sizeof(Unsampled)),
                      nodes = g_array_new(false, true, sizeof(CallNode));
    Profile profile = { waits->query->recording, .unsampled = none, .stacks = role->stacks,
                        .functions = waits->callers.functions, .nodes = nodes };
    call_tree_build(&profile);
    TABLE_ADD_ROW(table, cell_ns(role->waited_ns), cell_number(0), cell_text(group->name), cell_missing(),
                  cell_missing());
    int depth = 0;
    for (guint index = 0; (index = call_tree_next(&profile, index, &depth));) {
        const CallNode *node = profile_node(&profile, index);
        TABLE_ADD_ROW(table, cell_ns(node->total), cell_number(depth), FUNCTION_CELLS(node->function));
    }
}

void add_lock_flame_graphs(const Waits *waits, const GPtrArray *groups, Report *report)
{
    static const Column columns[] = {
        SITE_WAIT_COLUMN,
        { "depth", "Depth", UNIT_ID },
        FUNCTION_COLUMNS(false, false),
        { 0 },
    };
    static const struct {
        const char *id, *title;
        LockRole role;
        bool is_contended;
    } graphs[] = {
        { "holder_stacks", "Flame graph of holders", ROLE_HOLDER, true },
        { "waiter_stacks", "Flame graph of waiters", ROLE_WAITER, true },
        { "idle_stacks", "Flame graph of idle waiting", ROLE_WAITER, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(graphs); i++) {
        Table *table = report_add_table(report, graphs[i].id, graphs[i].title, VIEW_FLAME, columns);
        table->meaning = "Every path of calls, under what was waited for.";
        table->text_rows = 0;
        POINTERS_FOR_EACH(const LockGroup, group, groups)
            if (is_contended(group) == graphs[i].is_contended && group->roles[graphs[i].role].waited_ns > 0)
                add_flame(waits, group, &group->roles[graphs[i].role], table);
    }
}

typedef struct {
    const Waits *waits;
    GPtrArray *shown;
    uint64_t step_ns;
    uint64_t waited_ns[SERIES_STEPS_MAX][SERIES_MAX];
} Series;

static void add_to_series(const void *record, void *context)
{
    const LockUseRecord *use = record;
    Series *series = context;
    uint64_t step = (use->time_ns - series->waits->query->from_ns) / series->step_ns;
    guint index;
    if (step < SERIES_STEPS_MAX &&
        g_ptr_array_find(series->shown, (void *)int_map_get(&series->waits->group_of, use->lock), &index))
        series->waited_ns[step][index] += use->waited_ns;
}

bool add_lock_time_table(const Waits *waits, const GPtrArray *groups, Report *report, GError **error)
{
    static const Column columns[] = {
        { "mean_waiters", "Waiting threads", UNIT_FACTOR, METHOD_COUNTED,
          .meaning = "How many threads waited for it, on average." },
        { "lock", "Lock", UNIT_TEXT, .key = true },
        { "time_s", "Time", UNIT_SECONDS, .key = true },
        { 0 },
    };
    const Query *query = waits->query;
    uint64_t tick_ns = MAX(query->recording->session->poll_ns, 1),
             span_ns = MIN(query->to_ns, query->recording->elapsed_ns) - query->from_ns;
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    POINTERS_FOR_EACH(LockGroup, group, groups)
        if (is_contended(group) && shown->len < SERIES_MAX)
            g_ptr_array_add(shown, group);
    if (!shown->len || span_ns / 2 < tick_ns)
        return true;
    g_autofree Series *series = g_new(Series, 1);
    *series = (Series){ waits, shown, (span_ns / tick_ns / SERIES_STEPS_MAX + 1) * tick_ns };
    if (!recording_read(query->recording, RECORD_LOCK_USE, query->from_ns, query->to_ns, add_to_series,
                        series, error))
        return false;
    Table *table = report_add_table(report, "contention", "Contention over time", VIEW_SERIES, columns);
    table->text_rows = 0;
    for (guint i = 0; i < shown->len; i++)
        for (uint64_t step = 0; step < span_ns / series->step_ns; step++)
            TABLE_ADD_ROW(table, cell_number((double)series->waited_ns[step][i] / (double)series->step_ns),
                          cell_text(((LockGroup *)shown->pdata[i])->name),
                          cell_duration(query->from_ns + step * series->step_ns));
    return true;
}
