// What the tasks that count have in common: finding the CPU's metrics, planning their counters, and reading
// them.
#pragma once

#include "metrics/gauge.h"
#include "tasks/task.h"

// --config, --cpu-model, --use-linux-perf and the like.
extern const ParamGroup counting_params;

// That of the machine's CPU or of --cpu-model, with the files of --config on top. An unknown CPU gets the
// generic one.
Catalogue *counting_catalogue(const Args *args, const Machine *machine, GError **error);

// Whether a word of --config names a file, and not a set; and whether the options name any file.
bool counting_names_file(const Catalogue *catalogue, const char *word);
bool counting_has_files(const Catalogue *catalogue, const Args *args);

// For a plan that is meant for another machine: gives this one the PMUs of --cpu-model.
bool counting_imagine_machine(const Args *args, Machine *machine, GError **error);

// Adds what `metrics` (of const Metric *) need to the plan, with their definitions and the topology. What
// cannot be counted here is left out with its reason, which the report's figures give. `measurable` is set to
// how many of them can be measured. Call it once for a plan.
bool counting_plan(const Args *args, const Machine *machine, const Catalogue *catalogue,
                   const GPtrArray *metrics, Plan *plan, guint *measurable, GError **error);

// Why the first event that a plan had to leave out cannot be counted; NULL if it left out none.
const char *counting_obstacle(const Plan *plan);

// A config's event, or any other, to be sampled. `user` and `kernel` are set only if its name says so.
Event *counting_event(const Catalogue *catalogue, const Machine *machine, const char *name, GError **error);

// With the metrics that were planned or, for imported counts, all those of --cpu-model; and with those of
// --config.
Catalogue *counting_recorded_catalogue(const Query *query, GError **error);
Panel *counting_panel(const Query *query, GError **error);
// The same, but the recording owns it. A panel takes longer to make than a sub-report does, so that takes the
// one of the report or sub-report before it, whose options are the same.
Panel *counting_kept_panel(const Query *query, GError **error);

// Adds the facts that say whose metrics these are and how they were checked.
void counting_add_facts(const Panel *panel, Report *report);
// Adds the table `counts`: each event's total and coverage.
void counting_add_counts_table(const Readings *readings, Report *report);
// Adds one note for each reason why some of `metrics` are missing.
void counting_note_missing(Panel *panel, const GPtrArray *metrics, const Readings *readings, Report *report);
// In a virtual machine, names those that rest on an event which read 0, as one that is blocked does.
void counting_note_zeros(Panel *panel, const GPtrArray *metrics, const Readings *readings, Report *report);
