// What the tables of `sonde system` share: the subjects of a recording, and columns that say how they are
// got.
#pragma once

#include "recording/statistics.h"
#include "tasks/task.h"

typedef struct {
    const Query *query;
    Report *report;
    Readings *readings; // of the query's whole time
    Subjects *cpus, *disks, *links, *processes, *threads;
    Subject scheduler, pressure, cgroup, cgroup_stalls, memory, protocols;
    bool is_whole_system;
} Survey;

// The subjects are those that the options choose, and that have readings. Disks and links must have been
// used.
Survey *survey_new(const Query *query, Report *report, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

// Over all the CPUs.
CpuShares survey_cpu_shares(const Survey *survey, const Readings *readings);

typedef double Formulation(const Readings *readings, const Subject *subject, int figure);

typedef struct {
    Column column;
    Formulation *of;
    int figure;
} Measure;

// A table of measures. Its labels stand before them, and their cells are the caller's.
typedef struct {
    const char *id, *title, *meaning;
    View view;
    const Column *labels;    // ends with one that has no id
    const Measure *measures; // likewise
    guint text_rows;
} Form;

Table *form_add(const Form *form, Report *report);
void form_add_row(const Form *form, Table *table, const Cell *labels, const Readings *readings,
                  const Subject *subject);

// Puts first those for which `of` is largest.
void subjects_sort(Subjects *subjects, const Readings *readings, Formulation *of, int figure);

// The value of `figure` and that of the one after it, added.
Formulation with_next;

// In machine.c.
Formulation memory_used_share, disk_busy_share, link_used_share, link_bytes_per_s;
extern const Measure disk_measures[], link_measures[];
void survey_add_cpus_table(const Survey *survey);
void survey_add_memory_table(const Survey *survey);
void survey_add_limits_table(const Survey *survey);
void survey_add_disks_table(const Survey *survey);
void survey_add_network_tables(const Survey *survey);

// In resources.c. Filling the table also adds those over time, unless the query is brief.
Table *survey_add_resources_table(const Survey *survey);
bool survey_fill_resources_table(const Survey *survey, Table *table, GError **error);

// In processes.c.
const char *task_label(const Subject *task, Report *report);
Formulation task_peak_resident;
void survey_add_target_facts(const Survey *survey);
void survey_add_task_tables(const Survey *survey);

// In settings.c.
void survey_add_settings_table(const Survey *survey);
void survey_add_interrupts_table(const Survey *survey);
