// The events of a perf.data as those of a recording, and what can be made of their stacks.
#pragma once

#include "collect/import/perf_header.h"
#include "recording/writer.h"

typedef enum { STACKS_NONE, STACKS_BY_FRAME_POINTERS, STACKS_COPIED, STACKS_UNREADABLE } StackKind;

// What becomes of an attribute's samples.
typedef struct {
    uint32_t event; // its index in the session
    StackKind stacks;
    uint64_t samples;
} ImportedEvent;

// Whether it is a timer, or cycles.
bool events_measures_time(const struct perf_event_attr *attribute);

// That of the attribute at `index`. Free with g_free().
char *events_name(const PerfHeader *header, guint index);

// That of the registers in its samples, if they are of one that Sonde unwinds.
bool events_architecture(const PerfHeader *header, Architecture *architecture);

// Adds to `events`, an array of ImportedEvent by attribute, those that it lacks.
void events_update(GArray *events, const PerfHeader *header);

// Gives the sample its weight, and takes from it what a walk of its stack must not use.
void events_prepare_sample(const ImportedEvent *event, const struct perf_event_attr *attribute,
                           PerfSample *sample);

// Once all samples are counted: fills in the session's events, and notes what is particular to them.
void events_describe(const GArray *events, const PerfHeader *header, Session *session, Writer *writer);
