#include "collect/counters/trial.h"

#include "collect/affinity.h"
#include "collect/counters/group.h"
#include "collect/known_work/known_work.h"

// Other events may hold the counters until the kernel rotates them, at its next tick or two.
#define PATIENCE_NS (12 * NS_PER_MS)

typedef struct {
    const CounterGroup *group;
    json_t *missing;
    GPtrArray *parts;
} Trial;

static bool is_provoked(const Counter *counter)
{
    return counter->must_count && counter->user && !counter->guest_only;
}

static bool all_counted(const GArray *counters, const GroupTotals *totals)
{
    for (guint i = 0; i < counters->len; i++)
        if (is_provoked(&g_array_index(counters, Counter, i)) && !totals->values[i])
            return false;
    return true;
}

// False with errno if they do not open.
static bool run(const CounterGroup *group, const GArray *counters, GroupTotals *totals)
{
    enum { PROVOCATIONS = 3 };
    g_autoptr(GArray) descriptors =
        group->is_uncore ? group_open(counters, (Watch){ WATCH_CPU }, g_array_index(group->cpus, int, 0))
                         : group_open(counters, (Watch){ WATCH_TASK }, -1);
    if (!descriptors)
        return false;
    *totals = (GroupTotals){ 0 };
    group_enable(descriptors);
    uint64_t end_ns = monotonic_ns() + PATIENCE_NS;
    bool is_late = false;
    for (int turns = 0; turns < PROVOCATIONS && (turns || !is_late);) {
        is_late = monotonic_ns() >= end_ns;
        uint64_t ran_ns = totals->running_ns;
        if (!all_counted(counters, totals))
            known_work_provoke();
        if (!group_read(descriptors, totals) || (totals->running_ns && all_counted(counters, totals)))
            break;
        turns += totals->running_ns > ran_ns || turns;
    }
    return true;
}

static void drop(const Trial *trial, const Counter *counter, const char *reason)
{
    g_autofree char *text = g_strdup_printf("%s %s", counter->name, reason);
    json_object_set_new(trial->missing, counter->name, document_text(text));
}

static GArray *slice(const GArray *counters, guint leaders, guint from, guint to)
{
    GArray *part = g_array_append_vals(g_array_new(false, false, sizeof(Counter)), counters->data, leaders);
    return g_array_append_vals(part, &g_array_index(counters, Counter, from), to - from);
}

static void keep_those_that_count(const Trial *trial, const GArray *counters, const GroupTotals *totals)
{
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(Counter));
    for (guint i = 0; i < counters->len; i++) {
        const Counter *counter = &g_array_index(counters, Counter, i);
        if (!totals->running_ns || totals->values[i] || !is_provoked(counter)) {
            g_array_append_vals(kept, counter, 1);
            continue;
        }
        drop(trial, counter, "stays at 0 under code that must raise it: it is blocked, or this CPU lacks it");
        if (counter->must_lead)
            break;
    }
    if (kept->len)
        g_ptr_array_add(trial->parts, g_steal_pointer(&kept));
}

// One counter that is refused must not part the others.
static GArray *those_that_open(const Trial *trial, const GArray *counters, guint leaders)
{
    GArray *kept = slice(counters, leaders, 0, 0);
    for (guint i = leaders; i < counters->len; i++) {
        g_autoptr(GArray) alone = slice(counters, leaders, i, i + 1);
        GroupTotals totals;
        const Counter *counter = &g_array_index(counters, Counter, i);
        g_autofree char *reason = run(trial->group, alone, &totals)
                                      ? NULL
                                      : g_strdup_printf("is refused by the kernel (%s)", g_strerror(errno));
        if (reason)
            drop(trial, counter, reason);
        else
            g_array_append_vals(kept, counter, 1);
    }
    return kept;
}

static void try_counters(const Trial *trial, const GArray *counters)
{
    guint leaders = counters->len > 1 && g_array_index(counters, Counter, 0).must_lead;
    GroupTotals totals;
    bool opens = run(trial->group, counters, &totals);
    if (opens && (totals.running_ns || counters->len == leaders + 1)) {
        keep_those_that_count(trial, counters, &totals);
        return;
    }
    g_autoptr(GArray) kept =
        opens ? g_array_ref((GArray *)counters) : those_that_open(trial, counters, leaders);
    if (kept->len < counters->len || counters->len == leaders + 1) {
        if (kept->len && kept->len < counters->len)
            try_counters(trial, kept);
        return;
    }
    guint middle = (leaders + counters->len) / 2;
    g_autoptr(GArray) first = slice(counters, leaders, leaders, middle),
                      second = slice(counters, leaders, middle, counters->len);
    try_counters(trial, first);
    try_counters(trial, second);
}

GPtrArray *trial_run(const CounterGroup *group, const Machine *machine, json_t *missing)
{
    Trial trial = { group, missing, g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };
    // Of several types of core, each counts only what runs on it.
    bool is_partial = group->pmu->is_core && group->pmu->cpus->len < machine->cpus->len;
    g_autoptr(GArray) allowed = is_partial ? affinity_get(0) : NULL;
    if (group->pmu->type == PERF_TYPE_SOFTWARE || (is_partial && !affinity_set(0, group->pmu->cpus)))
        g_ptr_array_add(trial.parts, g_array_ref(group->counters));
    else
        try_counters(&trial, group->counters);
    if (allowed)
        affinity_set(0, allowed);
    return trial.parts;
}

int trial_count_counters(const Pmu *pmu)
{
    enum { MOST = 32 };
    // Branches of some kind, which no fixed counter takes.
    Counter counter = { .type = pmu->type,
                        .config = { OWN_ARCHITECTURE == ARCHITECTURE_AARCH64 ? 0x10 : 0xc4 },
                        .user = true };
    g_autoptr(GArray) counters = g_array_new(false, false, sizeof(Counter));
    int works = 0;
    for (int fails = MOST + 1; fails - works > 1;) {
        int tried = works ? (works + fails) / 2 : MIN(fails / 2, 6);
        for (g_array_set_size(counters, 0); (int)counters->len < tried;)
            g_array_append_val(counters, counter);
        g_autoptr(GArray) descriptors = group_open(counters, (Watch){ WATCH_TASK }, -1);
        GroupTotals totals = { 0 };
        if (descriptors) {
            group_enable(descriptors);
            group_read(descriptors, &totals);
        }
        *(totals.running_ns ? &works : &fails) = tried;
    }
    // With one, some other profiler most likely had its turn.
    return works > 1 ? works : 0;
}
