// Known work, recorded as any program is: so a run tests the plan, the counters and the formulas together.
#pragma once

#include "collect/known_work/known_work.h"
#include "tasks/counting/counting.h"

typedef struct {
    char obstacle[200]; // why the work did not run, as a clause in lower case; or empty
    WorkDone done;
    Recording *recording;
    Readings *readings;
    Panel *panel;
} WorkRun;

// Counts `metrics` (of const Metric *) while the work runs or, with no `work`, while nothing does.
WorkRun *work_run_new(const KnownWork *work, const GPtrArray *metrics, const Args *args,
                      const Machine *machine, const Catalogue *catalogue, GError **error);
void work_run_free(WorkRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkRun, work_run_free)

// For the whole machine. Its `missing` lives as long as the run.
Figure work_run_figure(const WorkRun *run, const Metric *metric);
