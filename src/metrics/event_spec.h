// An event as a formula, a config or perf names it, made plain without a machine.
#pragma once

#include "machine/event.h"
#include "metrics/catalogue.h"

// The kind of the kernel's generic events, whose terms are `type` and `config`.
#define KIND_KERNEL "kernel"
#define KIND_CORE "core"
#define KIND_HSMP "hsmp"

typedef struct {
    char *name;         // for people
    char *code;         // as its series is named
    char *kind;         // of PMU, or the name of a PMU's folder
    char *folder;       // the PMU as it was written, or NULL
    char *terms;        // aliases and fields
    char *identity;     // its code as an encoding without modes, which is the same however it was written
    char modes[5];      // "u" or "k" if it is only one, and then "G" or "H" for guests or the host alone
    char *label;        // the name that a config knows it by, or NULL
    const json_t *keys; // what a config says of it, or NULL
} EventSpec;

// A name that nothing else explains is taken for an alias of the core PMU, and `is_guess` is set. `set` says
// whose register a raw value is, and may be NULL.
EventSpec *event_spec_new(const Catalogue *catalogue, const char *set, const char *text, bool *is_guess);
// Of a text that is some spec's `code`, whatever a config may call so.
EventSpec *event_spec_of_code(const Catalogue *catalogue, const char *code);
void event_spec_free(EventSpec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EventSpec, event_spec_free)

// Whether a PMU of this name is of the spec's kind.
bool event_spec_is_for(const EventSpec *spec, const Catalogue *catalogue, const Pmu *pmu);
// Whether the kernel counts it, with no PMU.
bool event_spec_is_software(const EventSpec *spec);

// The usual name of a generic event; NULL for any other.
char *event_spec_generic_name(const EventSpec *spec);
