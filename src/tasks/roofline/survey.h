// All that a roofline report rests on, read from a recording or from every rank of a job.
#pragma once

#include "tasks/profile/profile.h"
#include "tasks/roofline/points.h"

// In a session's details: whether the FLOPs are from counters.
#define BY_COUNTERS_KEY "roofline_by_counters"

typedef struct {
    Points *points;
    Roofs roofs;
    bool has_unlike_hosts;

    // Of all ranks together.
    uint64_t samples, lost_samples;
    double cpu_s, runnable_s;
    double sampled_s, due_s;           // the CPU time that samples stand for, and that they should
    uint64_t kind_ns[TIME_KIND_COUNT]; // under the translator, as sampled
    double coverage;                   // the least share of the time that a FLOP counter ran, or NaN

    // Of the first rank, for listings. NULL if only the roofs were recorded.
    Recording *recording;
    Profile *profile;
} RoofSurvey;

// Those of the first rank that has any. False if none has.
bool roofs_of_recording(Recording *recording, Roofs *roofs);

RoofSurvey *roof_survey_new(const Query *query, GError **error);
void roof_survey_free(RoofSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RoofSurvey, roof_survey_free)
