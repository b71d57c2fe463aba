// The stream of memory samples: what a plan asks of it, and what a recording says of where it came from.
// Its records are AccessRecords.
#pragma once

#include "base/document.h"
#include "recording/records.h"

// From the best to the least.
typedef enum {
    ACCESSES_NONE,
    ACCESSES_SPE,         // its samples borrow their callers from the timer's
    ACCESSES_IBS,         // like SPE, it samples operations of all kinds
    ACCESSES_PEBS,        // or any other event whose samples have the kernel's `data_src`
    ACCESSES_MISS_EVENTS, // no address, level or latency
    ACCESSES_DECODED,     // at timer samples: their weight is time, and they know nothing of misses
    ACCESSES_FAULTS,      // first touches, beside any of the others
} AccessSource;

typedef enum {
    WANT_LLC_MISSES,
    WANT_TLB_MISSES,
    WANT_REMOTE,
    WANT_SLOW_LOADS,
    WANT_TRAFFIC, // all that goes to memory, with its address
} AccessWant;

// One of the plan's events that feeds the stream.
typedef struct {
    guint event; // its index in the plan and in the session
    AccessSource source;
    uint64_t period;  // 0 for the plan's frequency
    uint32_t implied; // the AccessFlags that all its samples have
    // Unless the config is 0: an event that must lead its group on the PMU of that type.
    uint32_t leader_type;
    uint64_t leader_config;
} AccessEvent;

enum { ACCESS_EVENTS_MAX = 8 };

typedef struct {
    AccessEvent events[ACCESS_EVENTS_MAX]; // until one of ACCESSES_NONE
    bool finds_nodes;
    bool finds_objects;
    bool drops_hits; // of the hardware's samples, only WANT_TRAFFIC's are kept
} AccessPlan;

// NULL if that event does not feed the stream.
static inline const AccessEvent *access_plan_event(const AccessPlan *plan, guint event)
{
    for (size_t i = 0; i < ACCESS_EVENTS_MAX && plan->events[i].source; i++)
        if (plan->events[i].event == event)
            return &plan->events[i];
    return NULL;
}

// The first of that source; NULL if there is none.
const AccessEvent *access_plan_find(const AccessPlan *plan, AccessSource source);
// NULL if there is no room.
AccessEvent *access_plan_add(AccessPlan *plan, AccessEvent event);

// It is kept in the details of a session.
typedef struct {
    AccessSource source; // ACCESSES_NONE if the recording has no such stream
    AccessWant want;     // the hardware may have dropped the rest
    uint64_t period;
    uint32_t least_latency; // in cycles, for WANT_SLOW_LOADS
    bool lacks_decoder;     // so no timer sample became an access
} AccessOrigin;

void access_origin_save(AccessOrigin origin, json_t *details);
AccessOrigin access_origin_load(const json_t *details);

// As in "Arm SPE".
const char *access_source_title(AccessSource source);

static inline bool access_source_is_hardware(AccessSource source)
{
    return source >= ACCESSES_SPE && source <= ACCESSES_MISS_EVENTS;
}

static inline bool access_flags_are_traffic(uint32_t flags)
{
    return flags & (ACCESS_LLC_MISS | ACCESS_REMOTE);
}

// For a sample of the hardware's. The stream may hold all that it gave, so a report chooses with this.
bool access_is_wanted(const AccessRecord *access, AccessWant want, uint32_t least_latency);
