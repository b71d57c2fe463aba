#include "tasks/hpc_perf/survey.h"

typedef struct {
    JobSurvey *survey;
    const Query *query;
} Visit;

// The text outlives the part that it is from.
static const char *why_unmeasured(const Recording *recording)
{
    for (Id id = 1; id < recording_id_limit(recording, RECORD_NOTE); id++) {
        const char *note = recording_text(recording, recording_note(recording, id)->text);
        if (note && g_str_has_prefix(note, MPI_UNMEASURED_NOTE))
            return g_intern_string(note);
    }
    return NULL;
}

static bool add_calls(JobSurvey *survey, const RankPart *part, GError **error)
{
    World *world = survey->world;
    if (world->level < HPC_GRAPHIC)
        return true;
    if (!trace_add_part(survey->trace, part, error))
        return false;
    if (trace_is_full(survey->trace)) {
        world->level = HPC_DETAIL;
        survey->is_too_long = true;
    }
    return true;
}

static bool add_part(const Part *described, Recording *opened, void *context, GError **error)
{
    JobSurvey *survey = ((Visit *)context)->survey;
    const Query *query = ((Visit *)context)->query;
    const Recording *whole = query->recording;
    World *world = survey->world;
    json_int_t level = json_integer_value(json_object_get(opened->session->details, HPC_LEVEL_KEY));
    world->level = MIN(world->level, (HpcLevel)CLAMP(level, HPC_SUMMARY, HPC_GRAPHIC));
    if (!survey->why_unmeasured)
        survey->why_unmeasured = why_unmeasured(opened);

    g_auto(RankPart) part = { opened, described, .host = report_intern(world->report, described->host) };
    if (!int_map_get(&survey->hosts, (uintptr_t)part.host))
        int_map_set(&survey->hosts, (uintptr_t)part.host, survey->hosts.count + 1);
    part.host_index = (guint)int_map_get(&survey->hosts, (uintptr_t)part.host) - 1;
    const json_t *topology = json_object_get(opened->session->details, "topology");
    if (topology && !g_hash_table_contains(world->topologies, part.host))
        g_hash_table_insert(world->topologies, (void *)part.host, topology_from_json(topology));

    bool is_rank = recording_has_parts(whole) && recording_parts_kind(whole) == PARTS_OF_RANKS;
    return world_add_part(world, &part, is_rank ? described->index : RANK_NONE, error) &&
           add_calls(survey, &part, error) &&
           hot_functions_add_part(survey->functions, &part, query->args, error) &&
           hardware_add_part(survey->hardware, &part, error);
}

JobSurvey *job_survey_new(const Query *query, Report *report, GError **error)
{
    World *world = world_new(report);
    g_autoptr(JobSurvey) survey = g_new(JobSurvey, 1);
    *survey =
        (JobSurvey){ world, hardware_new(world, query->args), hot_functions_new(world), trace_new(world) };
    if (!recording_each_part(query->recording, add_part, &(Visit){ survey, query }, error))
        return NULL;
    if (world->has_mpi && recording_parts_kind(query->recording) == PARTS_OF_RANKS)
        world->size = MAX(world->size, recording_part_count(query->recording));
    world_finish(world);
    world_find_crowding(world);
    hot_functions_finish(survey->functions);
    if (world->level == HPC_GRAPHIC && world->ranks->len)
        trace_find_waits(survey->trace);
    else
        g_clear_pointer(&survey->trace, trace_free);
    return g_steal_pointer(&survey);
}

void job_survey_free(JobSurvey *survey)
{
    int_map_clear(&survey->hosts);
    g_clear_pointer(&survey->trace, trace_free);
    hot_functions_free(survey->functions);
    hardware_free(survey->hardware);
    world_free(survey->world);
    g_free(survey);
}
