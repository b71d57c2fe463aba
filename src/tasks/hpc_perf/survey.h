// All that the report of a job needs, read in one pass over its parts.
#pragma once

#include "tasks/hpc_perf/hardware.h"
#include "tasks/hpc_perf/hot_functions.h"
#include "tasks/hpc_perf/trace.h"

// In a plan's details: the HpcLevel.
#define HPC_LEVEL_KEY "hpc-perf.level"

typedef struct {
    World *world;
    Hardware *hardware;
    HotFunctions *functions;
    Trace *trace;               // NULL below HPC_GRAPHIC
    bool is_too_long;           // its calls do not fit in memory, so it is read as if at HPC_DETAIL
    const char *why_unmeasured; // NULL unless some process called MPI and was passed through

    IntMap hosts; // by name: 1 more than an index
} JobSurvey;

// A part that cannot be opened is left out. `report` gets notes, and keeps the texts.
JobSurvey *job_survey_new(const Query *query, Report *report, GError **error);
void job_survey_free(JobSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSurvey, job_survey_free)
