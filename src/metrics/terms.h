// Formulas with their names looked up: a graph of terms, whose leaves are events and constants.
#pragma once

#include "base/formula.h"
#include "metrics/event_spec.h"

typedef enum {
    TERM_METRIC,
    TERM_CONSTANT, // NaN if it is not known
    TERM_DURATION,
    TERM_EVENT,
    TERM_SOURCE_COUNT, // these two are of an event
    TERM_TIME_ENABLED,
} TermKind;

typedef struct Term Term;

typedef struct {
    const char *mention; // the formula's own pointer to the name
    const Term *term;
} Operand;

struct Term {
    TermKind kind;
    const char *name;
    double constant; // its value if no count can change that; or else NaN
    const EventSpec *event;
    const Metric *metric;
    Formula *formula;
    GArray *operands;  // of Operand: those of the branches that may be taken
    GPtrArray *events; // of const EventSpec *: all that it depends on
};

// What a catalogue cannot know: that is for a machine to say, or a recording. Either function may be NULL.
typedef struct {
    double (*has_event)(const EventSpec *event, void *context); // 1 or 0; NaN if unknown
    double (*constant)(const char *name, void *context);        // by a name in lower case; NaN if unknown
    void *context;
} Witness;

typedef struct Terms Terms;

// The catalogue must outlive it.
Terms *terms_new(const Catalogue *catalogue, Witness witness);
void terms_free(Terms *terms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Terms, terms_free)

// An error names the config, the metric and the column.
const Term *terms_of_metric(Terms *terms, const Metric *metric, GError **error);
// Events with one code are one EventSpec.
const EventSpec *terms_event(Terms *terms, const char *set, const char *name);

// Of const EventSpec *: those that a metric's own formula names.
GPtrArray *term_own_events(const Term *term);

// A config with all that was looked up so far, and nothing else. Only `shown`, of const Metric *, will be
// listed.
json_t *terms_to_config(const Terms *terms, const GPtrArray *shown);
