#include "tasks/roofline/survey.h"

#include "base/parse.h"
#include "recording/caches.h"
#include "recording/parts.h"
#include "tasks/profile/periods.h"
#include "tasks/profile/unsampled.h"
#include "tasks/roofline/counters.h"
#include "tasks/roofline/regions.h"
#include "tasks/roofline/threads.h"

typedef struct {
    const Profile *profile;
    CodeMap *map;
    CacheGeometry geometry;
} Model;

// What the last cache misses comes from DRAM, however many caches there are.
static void add_misses(const void *record, void *context)
{
    const MissesRecord *misses = record;
    const Model *model = context;
    if (!filter_takes_thread(&model->profile->filter, misses->process))
        return;
    Traffic traffic = { { 0, NAN, NAN, NAN }, { 0, NAN, NAN, NAN } };
    for (uint32_t cache = 0; cache < model->geometry.level_count; cache++) {
        uint32_t level = cache + 1 < model->geometry.level_count ? cache + 1 : LEVEL_DRAM;
        traffic.read[level] = (double)misses->misses[cache] * model->geometry.line_bytes;
        traffic.written[level] = (double)misses->written_back[cache] * model->geometry.line_bytes;
    }
    code_map_add_traffic(model->map, misses->frame, (double)misses->accesses,
                         misses->traced ? &traffic : NULL);
}

static bool add_modelled_traffic(const Query *query, const Profile *profile, CodeMap *map, GError **error)
{
    Model model = { profile, map };
    return !cache_geometry_load(query->recording->session->details, &model.geometry) ||
           recording_read(query->recording, RECORD_MISSES, query->from_ns, query->to_ns, add_misses, &model,
                          error);
}

static bool takes_thread(const ThreadRecord *thread, void *profile)
{
    const GArray *pids = ((const Profile *)profile)->filter.pids;
    return !pids || number_list_contains(pids, (int)thread->pid);
}

static bool add_translated(const Query *query, Profile *profile, RoofSurvey *survey, GError **error)
{
    Points *points = survey->points;
    g_autoptr(Counted) counted =
        counted_read(query->recording, query->from_ns, query->to_ns, takes_thread, profile, error);
    g_autoptr(CodeMap) map =
        counted ? code_map_new(points, profile, counted, args_text(query->args, "src-dir")) : NULL;
    for (TimeKind kind = 0; counted && kind < TIME_KIND_COUNT; kind++)
        survey->kind_ns[kind] += counted->time_ns[kind];
    return map && add_modelled_traffic(query, profile, map, error) &&
           threads_estimate(query, profile, map, error) && regions_add(query, profile, map, points, error);
}

static bool add_estimated(const Query *query, const Profile *profile, RoofSurvey *survey, GError **error)
{
    g_autoptr(Estimate) estimate = estimate_new(query, profile, survey->roofs.vector_bytes, error);
    if (!estimate)
        return false;
    g_autoptr(CodeMap) map =
        code_map_new(survey->points, profile, &estimate->counted, args_text(query->args, "src-dir"));
    estimate_add_rest(estimate, map, survey->points);
    survey->coverage = fmin(survey->coverage, estimate->coverage);
    return threads_estimate(query, profile, map, error);
}

static void add_totals(const Profile *profile, RoofSurvey *survey)
{
    survey->samples += profile->samples + profile->other_samples;
    survey->lost_samples += profile->totals.lost;
    survey->cpu_s += counted_cpu_s(profile);
    survey->runnable_s += seconds_of(profile->totals.runnable_ns);
    survey->sampled_s += profile->sampled_weight * profile->seconds_per_weight;
    survey->due_s += unsampled_due_s(profile);
}

typedef struct {
    const Query *whole;
    RoofSurvey *survey;
    GHashTable *hosts;
} Visit;

static bool add_part(const Part *part, Recording *recording, void *context, GError **error)
{
    const Visit *visit = context;
    RoofSurvey *survey = visit->survey;
    const Session *session = recording->session;
    if (!session->events->len)
        return true;
    g_hash_table_add(visit->hosts, (void *)part->host);

    Query query = *visit->whole;
    query.recording = recording;
    query.from_ns = part_own_time_ns(part, query.from_ns);
    query.to_ns = part_own_time_ns(part, query.to_ns);
    if (recording_is_translated(recording))
        query = query_of_whole_periods(query);
    g_autoptr(Profile) profile = profile_new(&query, 0, error);
    bool by_counters = json_is_true(json_object_get(session->details, BY_COUNTERS_KEY));
    survey->points->is_estimated |= by_counters;
    if (!profile || !(by_counters ? add_estimated(&query, profile, survey, error)
                                  : add_translated(&query, profile, survey, error)))
        return false;
    add_totals(profile, survey);
    if (!survey->recording) {
        survey->recording = recording_ref(recording);
        survey->profile = g_steal_pointer(&profile);
    }
    survey->has_unlike_hosts |=
        g_strcmp0(document_string(session->machine, "cpu_model"),
                  document_string(survey->recording->session->machine, "cpu_model")) != 0;
    return true;
}

bool roofs_of_recording(Recording *recording, Roofs *roofs)
{
    *roofs = roofs_none();
    for (guint index = 0; index < recording_part_count(recording); index++) {
        g_autoptr(Recording) part = recording_open_part(recording, index, NULL);
        if (part && roofs_from_json(json_object_get(part->session->details, "roofs"), roofs))
            return true;
    }
    return false;
}

RoofSurvey *roof_survey_new(const Query *query, GError **error)
{
    g_autoptr(RoofSurvey) survey = g_new(RoofSurvey, 1);
    *survey = (RoofSurvey){ points_new(), .coverage = NAN };
    roofs_of_recording(query->recording, &survey->roofs);
    g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
    if (!recording_each_part(query->recording, add_part, &(Visit){ query, survey, hosts }, error))
        return NULL;
    survey->points->hosts = MAX(g_hash_table_size(hosts), 1);
    points_sort(survey->points);
    return g_steal_pointer(&survey);
}

void roof_survey_free(RoofSurvey *survey)
{
    g_clear_pointer(&survey->profile, profile_free);
    g_clear_pointer(&survey->recording, recording_free);
    points_free(survey->points);
    g_free(survey);
}
