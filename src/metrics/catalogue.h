// The PMUs, events and metrics that configs define. docs/configs.md describes a config.
//
// Names are the same in any letter case. A later definition replaces an earlier one.
#pragma once

#include "base/document.h"

typedef struct Catalogue Catalogue;

typedef struct {
    const char *name;
    const char *set;
    const char *formula;
    const char *title;
    const char *unit;
    const char *origin; // the config that defines it, for messages
    guint line;         // in that config, or 0
    const json_t *keys; // all that the config says of it, for a task's own keys
} Metric;

// It starts with what every machine has: the set `os`, and the clocks.
Catalogue *catalogue_new(void);
Catalogue *catalogue_new_empty(void);
void catalogue_free(Catalogue *catalogue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalogue, catalogue_free)

// `origin` names the config in messages. It may include Sonde's own configs, and no files.
bool catalogue_add(Catalogue *catalogue, const json_t *config, const char *origin, GError **error);
// The same for a user's config, whose keys are checked. `lines` is as in base/document.h.
bool catalogue_add_with_lines(Catalogue *catalogue, const json_t *config, const char *origin,
                              GHashTable *lines, GError **error);
bool catalogue_add_builtin(Catalogue *catalogue, const char *name, GError **error);

// NULL if there is none. A metric of `set`, which may be NULL, goes before its namesakes.
const Metric *catalogue_metric(const Catalogue *catalogue, const char *set, const char *name);
// Of const Metric *, in the order of their definitions; with no `set`, those of all sets but `helper`, each
// once.
GPtrArray *catalogue_metrics(const Catalogue *catalogue, const char *set);
// A new object whose keys are the sets.
json_t *catalogue_sets(const Catalogue *catalogue);
// Of const Metric *: the sums that stand for the groups of raw configs.
const GPtrArray *catalogue_raw_groups(const Catalogue *catalogue);

// What the configs say of an event or a kind of PMU, as an object; NULL if they do not define it.
const json_t *catalogue_event(const Catalogue *catalogue, const char *name);
const json_t *catalogue_pmu(const Catalogue *catalogue, const char *name);
// All of them, by name.
const json_t *catalogue_events(const Catalogue *catalogue);
const json_t *catalogue_pmus(const Catalogue *catalogue);
// Says that the CPU has no PMU of this kind, so that the set of that name is left out of the default.
void catalogue_set_lacking(Catalogue *catalogue, const char *kind);

// A top-level text such as "title" or "checked", from the last config that has it.
const char *catalogue_text(const Catalogue *catalogue, const char *key);
void catalogue_set_text(Catalogue *catalogue, const char *key, const char *text);
