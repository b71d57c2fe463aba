// Flame graphs of blocked time, and of all time.
#include "tasks/profile/call_tree.h"
#include "tasks/profile/tables.h"
#include "tasks/sched/tables.h"

// A profile of nanoseconds with nothing in it.
static Profile *profile_of_time(const Schedule *schedule)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .recording = schedule->query->recording,
        .unsampled = g_array_new(false, false, sizeof(Unsampled)),
        .seconds_per_weight = 1.0 / NS_PER_S,
        .stacks = tallies_new(),
        .threads = tallies_new(),
        .functions = functions_new(schedule->query->recording, true),
        .nodes = g_array_new(false, true, sizeof(CallNode)),
    };
    return profile;
}

static void add_stand_in(Profile *profile, const char *name, double weight)
{
    profile->weight += weight;
    if (weight > 0)
        g_array_append_vals(profile->unsampled, &(Unsampled){ name, weight }, 1);
}

static void add_stack(Profile *profile, Id stack, double weight, uint64_t samples)
{
    profile->weight += weight;
    tallies_add(&profile->stacks, stack, weight, samples);
}

static void add_blocked(Profile *profile, const Tallies *blocked)
{
    ARRAY_FOR_EACH(const Tally, stack, blocked->all) {
        if (stack->id)
            add_stack(profile, (Id)stack->id, stack->weight, stack->samples);
        else
            add_stand_in(profile, "[blocked, no stack]", stack->weight);
    }
}

typedef struct {
    const Schedule *schedule;
    Tallies stacks;  // by (thread, stack)
    Tallies threads; // by index
} Samples;

static void add_sample(const SampleRecord *sample, void *context)
{
    Samples *samples = context;
    const Thread *thread = schedule_thread(samples->schedule, sample->thread);
    if (!thread || !sample->stack || !filter_takes(&samples->schedule->filter, sample))
        return;
    tallies_add(&samples->stacks, int_map_pair(thread->index, sample->stack), 1, 1);
    tallies_add(&samples->threads, thread->index, 1, 1);
}

// A thread's samples share out the time that it is known to have run.
static bool add_running(const Schedule *schedule, Profile *profile, GError **error)
{
    Samples samples = { schedule, tallies_new(), tallies_new() };
    bool is_read = recording_read_samples(schedule->query->recording, schedule->from_ns,
                                          schedule->query->to_ns, add_sample, &samples, error);
    ARRAY_FOR_EACH(const Tally, stack, samples.stacks.all) {
        const Thread *thread = schedule->threads->pdata[stack->id >> 32];
        double share = stack->weight / tallies_find(&samples.threads, thread->index)->weight;
        add_stack(profile, (Id)stack->id, share * (double)thread->times.ns[SPAN_RUNNING], stack->samples);
    }
    uint64_t unsampled_ns = 0;
    POINTERS_FOR_EACH(const Thread, thread, schedule->threads)
        unsampled_ns += tallies_find(&samples.threads, thread->index) ? 0 : thread->times.ns[SPAN_RUNNING];
    add_stand_in(profile, "[running, not sampled]", (double)unsampled_ns);
    tallies_clear(&samples.stacks);
    tallies_clear(&samples.threads);
    return is_read;
}

static void add_flame(Profile *profile, const char *id, const char *title, const char *meaning,
                      Report *report)
{
    static const Column columns[] = {
        TOTAL_SHARE_COLUMN,
        SELF_SHARE_COLUMN,
        { "total_s", "Total time", UNIT_SECONDS, METHOD_SAMPLED,
          .meaning = "The threads' time here and in what is called from here." },
        { "total_count", "Total events", UNIT_COUNT, METHOD_SAMPLED, .detail = true },
        SAMPLES_COLUMN,
        { "depth", "Depth", UNIT_ID },
        FUNCTION_COLUMNS(false, false),
        { 0 },
    };
    call_tree_build(profile);
    functions_name_variants(profile->functions);
    Table *table = report_add_table(report, id, title, VIEW_FLAME, columns);
    table->meaning = meaning;
    table->text_rows = 0;
    int depth = -1;
    for (guint index = 0; (index = call_tree_next(profile, index, &depth));) {
        const CallNode *node = profile_node(profile, index);
        TABLE_ADD_ROW(table, profile_share(profile, node->total), profile_share(profile, node->self),
                      profile_seconds(profile, node->total), cell_missing(), cell_count(node->samples),
                      cell_number(depth), FUNCTION_CELLS(node->function));
    }
}

bool schedule_add_flame_tables(const Schedule *schedule, Report *report, GError **error)
{
    if (!json_is_true(schedule_option(schedule, "stacks")))
        return true;
    g_auto(Tallies) blocked = blocked_by_stack(schedule);
    g_autoptr(Profile) off_cpu = profile_of_time(schedule), wall = profile_of_time(schedule);
    add_blocked(off_cpu, &blocked);
    add_flame(off_cpu, "off_cpu_stacks", "Off-CPU flame graph", "Blocked time, by the stack that blocked.",
              report);

    add_blocked(wall, &blocked);
    add_stand_in(wall, "[waiting for a CPU]", (double)schedule->all.ns[SPAN_RUNNABLE]);
    add_stand_in(wall, "[unknown]", (double)schedule->all.ns[SPAN_UNKNOWN]);
    if (!add_running(schedule, wall, error))
        return false;
    add_flame(wall, "stacks", "Wall-clock flame graph", "All the threads' time, running or not.", report);
    return true;
}
