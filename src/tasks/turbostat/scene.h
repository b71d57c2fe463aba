// The parts of turbostat's report.
#pragma once

#include "tasks/turbostat/state.h"

typedef struct {
    const Meters *meters;
    const Subjects *times; // of the CPUs
    const GArray *cpus;    // of int: those to report
    const Readings *readings;
    const GArray *states;   // of CpuState, for those CPUs and readings
    const json_t *policies; // from frequency_policies()
} Scene;

void scene_add_facts(const Scene *scene, bool is_brief, Report *report);
// They say what is missing and why, and what a stand-in is worth.
void scene_add_notes(const Scene *scene, Report *report);

void scene_add_sockets(const Scene *scene, Report *report);
void scene_add_nodes(const Scene *scene, Report *report);
void scene_add_cpus(const Scene *scene, Report *report);
void scene_add_uncore(const Scene *scene, Report *report);
void scene_add_idle(const Scene *scene, Report *report);
void scene_add_sensors(const Scene *scene, Report *report);
bool scene_add_series(const Query *query, const Scene *scene, Report *report, GError **error);
