// Events by the names that perf gives them, encoded for one machine.
//
//     cycles  page-faults  LLC-load-misses     the kernel's generic events
//     stall_frontend                           an alias in a core PMU's sysfs folder
//     r11  r0x7001                             a raw code for the core PMU
//     cpu/event=0x3c,umask=1/  cpu/mem-loads/  terms of a PMU's format, and its aliases
//
// Any may end in modifiers: ":u" for user mode, ":k" for kernel mode, ":p" to ":ppp" for less skid.
#pragma once

#include "machine/machine.h"

// What an event's periods add up to.
typedef enum { EVENT_MEASURES_COUNT, EVENT_MEASURES_NS, EVENT_MEASURES_CYCLES } EventMeasure;

typedef struct {
    const char *pmu;
    const GArray *cpus; // of int; like `pmu`, it lives as long as the machine
    uint32_t type;
    uint64_t config[3];
} EventCode;

typedef struct {
    char *name;
    EventMeasure measure;
    GArray *codes; // of EventCode: one for each type of core that has the event
    bool user;     // the modifiers; neither `user` nor `kernel` means that none was given
    bool kernel;
    int precision;
} Event;

Event *event_parse(const Machine *machine, const char *text, GError **error);
void event_free(Event *event);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_free)

// The code that serves `cpu`, or NULL.
const EventCode *event_code_for_cpu(const Event *event, int cpu);

// Splits a list of events at the commas that are not between a PMU's slashes.
GPtrArray *event_split_list(const char *text);

// The generic names and the core PMUs' aliases. Only a trial tells which of them work.
GPtrArray *event_known_names(const Machine *machine);

// The usual name of a generic event, or NULL. Free with g_free().
char *event_generic_name(uint32_t type, uint64_t config);
// Sets the type and config of the generic event of that name.
bool event_find_generic(const char *name, EventCode *code);
// As in "r11".
bool event_parse_raw(const char *name, uint64_t *config);

// The terms that an alias of the PMU stands for, or NULL.
char *event_alias(const Pmu *pmu, const char *name);
// `terms` are aliases and fields, with commas between them. A PMU with no `path` has just the fields of its
// `format`.
bool event_encode(const Pmu *pmu, const char *terms, EventCode *code, GError **error);
