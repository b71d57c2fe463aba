#include "tasks/profile/profile.h"

#include "tasks/profile/call_tree.h"
#include "tasks/profile/sampling.h"
#include "tasks/profile/unsampled.h"

typedef struct {
    double weight;
    uint64_t samples;
} StackSum;

typedef struct {
    Profile *profile;
    StackSum *sums; // by stack id, which spares a look-up that mostly misses the cache; or NULL
} Reader;

static void add_to_thread(Profile *profile, const SampleRecord *sample)
{
    profile->samples++;
    profile->sampled_weight += (double)sample->weight;
    tallies_add(&profile->threads, sample->thread, (double)sample->weight, 1);
}

void profile_add(Profile *profile, const SampleRecord *sample)
{
    add_to_thread(profile, sample);
    tallies_add(&profile->stacks, sample->stack, (double)sample->weight, 1);
}

static void add_sample(const SampleRecord *sample, void *context)
{
    const Reader *reader = context;
    Profile *profile = reader->profile;
    SampleRecord as_ours = *sample;
    as_ours.event = profile->filter.event;
    if (!filter_takes(&profile->filter, &as_ours))
        return;
    if (sample->event != as_ours.event) {
        profile->other_samples++;
    } else if (reader->sums) {
        add_to_thread(profile, sample);
        reader->sums[sample->stack].weight += (double)sample->weight;
        reader->sums[sample->stack].samples++;
    } else {
        profile_add(profile, sample);
    }
}

// A sub-report has too few samples to pay for an array of all stacks.
static bool read_samples(const Query *query, Profile *profile, GError **error)
{
    Id limit = query->extent == EXTENT_BRIEF ? 0 : recording_id_limit(query->recording, RECORD_STACK);
    g_autofree StackSum *sums = g_new0(StackSum, limit);
    if (!recording_read_samples(query->recording, query->from_ns, query->to_ns, add_sample,
                                &(Reader){ profile, sums }, error))
        return false;
    for (Id stack = 0; stack < limit; stack++)
        if (sums[stack].samples)
            tallies_add(&profile->stacks, stack, sums[stack].weight, sums[stack].samples);
    return true;
}

Profile *profile_begin(const Query *query, uint32_t event)
{
    Recording *recording = query->recording;
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){
        .recording = recording,
        .filter = filter_of_query(query, event),
        .event = &g_array_index(recording->session->events, SessionEvent, event),
        .totals = recording_totals(recording, query->from_ns, query->to_ns),
        .cpu_doubt_ns = recording_cpu_doubt_ns(recording, query->from_ns, query->to_ns),
        .unsampled = g_array_new(false, false, sizeof(Unsampled)),
        .seconds_per_weight = NAN,
        .stacks = tallies_new(),
        .threads = tallies_new(),
        .functions = functions_new(recording, !args_given(query->args, "no-inline")),
        .nodes = g_array_new(false, true, sizeof(CallNode)),
    };
    return profile;
}

void profile_finish(Profile *profile)
{
    profile->weight = profile->sampled_weight;
    call_tree_build(profile);
}

Profile *profile_new(const Query *query, uint32_t event, GError **error)
{
    g_autoptr(Profile) profile = profile_begin(query, event);
    if (!sampling_check_source_folder(query->args, error) || !read_samples(query, profile, error))
        return NULL;

    unsampled_account(profile);
    call_tree_build(profile);
    functions_name_variants(profile->functions);
    return g_steal_pointer(&profile);
}

void profile_free(Profile *profile)
{
    g_array_unref(profile->nodes);
    functions_free(profile->functions);
    tallies_clear(&profile->threads);
    tallies_clear(&profile->stacks);
    g_array_unref(profile->unsampled);
    g_free(profile);
}

Level profile_innermost(const Profile *profile, Id stack)
{
    return levels_innermost(
        functions_of_frame(profile->functions, recording_stack(profile->recording, stack)->frame));
}
