#include "tasks/profile/unsampled.h"

const char unsampled_kernel[] = "[kernel, not sampled]";
const char unsampled_short_tasks[] = "[short tasks, not sampled]";
const char unsampled_lost[] = "[lost samples]";
const char unsampled_other[] = "[not sampled]";

// A gap gets a row if it is this share of the time, and more than the samples' own grain can explain.
#define EXPLAINED_SHARE_MIN 0.005
#define UNEXPLAINED_SHARE_MIN 0.05
#define PERIODS_MIN 3
#define DOUBT_SHARE_MAX 0.3
// The kernel splits CPU time into user and system time by its ticks, which may be this far apart.
#define TICK_S 0.01

static double time_in_range_s(const SessionEvent *event, const CheckpointRecord *totals)
{
    uint64_t system_ns = MIN(totals->system_ns, totals->cpu_ns);
    return seconds_of((event->user ? totals->cpu_ns - system_ns : 0) + (event->kernel ? system_ns : 0));
}

// Cycles become time at the clock rate that the run had. Where cycles were counted for others too, or not at
// all, each sample stands for the period that the kernel aimed at. It overshoots the rate at the start and
// for tasks that share a CPU, so the counted time is a ceiling.
static double seconds_per_cycle(const Profile *profile)
{
    const Session *session = profile->recording->session;
    CheckpointRecord whole = recording_totals(profile->recording, 0, UINT64_MAX);
    if (session->per_task && profile->event->count && whole.cpu_ns)
        return time_in_range_s(profile->event, &whole) / (double)profile->event->count;
    if (!session->frequency_hz)
        return NAN;
    double aimed_s = (double)profile->samples / session->frequency_hz, due_s = unsampled_due_s(profile);
    return (due_s > 0 ? MIN(aimed_s, due_s) : aimed_s) / profile->sampled_weight;
}

double counted_cpu_s(const Profile *profile)
{
    const CheckpointRecord *totals = &profile->totals;
    bool is_known = profile->recording->session->cpu_counted && totals->time_ns &&
                    !filter_is_narrow(&profile->filter) &&
                    (double)profile->cpu_doubt_ns <= DOUBT_SHARE_MAX * (double)totals->cpu_ns;
    return is_known ? seconds_of(totals->cpu_ns) : NAN;
}

double unsampled_due_s(const Profile *profile)
{
    const Session *session = profile->recording->session;
    const SessionEvent *event = profile->event;
    if (isnan(counted_cpu_s(profile)) || event->measure == EVENT_MEASURES_COUNT)
        return NAN;
    bool is_by_choice = !event->user || (!event->kernel && session->user_only_by_choice);
    if (!is_by_choice)
        return seconds_of(profile->totals.cpu_ns);
    return profile->totals.system_ns || session->is_program ? time_in_range_s(event, &profile->totals) : NAN;
}

static void add_row(Profile *profile, const char *name, double gap_s, double least_s)
{
    if (gap_s < least_s)
        return;
    Unsampled row = { name, gap_s / profile->seconds_per_weight };
    g_array_append_val(profile->unsampled, row);
    profile->weight += row.weight;
}

static double take(double *gap_s, double wanted_s)
{
    double taken_s = MIN(*gap_s, wanted_s);
    *gap_s -= taken_s;
    return taken_s;
}

static void explain_gap(Profile *profile, double due_s)
{
    const Session *session = profile->recording->session;
    const CheckpointRecord *totals = &profile->totals;
    double period_s = 1.0 / session->frequency_hz;
    double gap_s = MAX(due_s - profile->sampled_weight * profile->seconds_per_weight, 0);
    bool lacks_kernel = !profile->event->kernel && !session->user_only_by_choice;

    double lost_s = take(&gap_s, (double)totals->lost * period_s / session->events->len);
    double kernel_s = take(&gap_s, lacks_kernel ? seconds_of(totals->system_ns) : 0);
    // A task takes the unfinished period of each CPU that it ran on to its grave.
    double short_s =
        take(&gap_s, session->per_task && totals->tasks > 1 ? 2 * (double)totals->tasks * period_s : 0);
    // Ticks sample too, so the system time has an error of its own.
    kernel_s += take(&gap_s, lacks_kernel ? 3 * sqrt(TICK_S * (kernel_s + TICK_S)) : 0);

    double least_s =
        MAX(EXPLAINED_SHARE_MIN * due_s, PERIODS_MIN * period_s) + seconds_of(profile->cpu_doubt_ns);
    add_row(profile, unsampled_kernel, kernel_s, least_s);
    add_row(profile, unsampled_short_tasks, short_s, least_s);
    add_row(profile, unsampled_lost, lost_s, least_s);
    add_row(profile, unsampled_other, gap_s, MAX(UNEXPLAINED_SHARE_MIN * due_s, least_s + 2 * TICK_S));
}

void unsampled_account(Profile *profile)
{
    EventMeasure measure = profile->event->measure;
    profile->weight = profile->sampled_weight;
    profile->seconds_per_weight = measure == EVENT_MEASURES_NS       ? seconds_of(1)
                                  : measure == EVENT_MEASURES_CYCLES ? seconds_per_cycle(profile)
                                                                     : NAN;
    double due_s = unsampled_due_s(profile);
    if (due_s > 0 && profile->seconds_per_weight > 0 && profile->recording->session->frequency_hz)
        explain_gap(profile, due_s);
}
