// A source of states whose reading may block: firmware, a bus, another computer. A thread of its own surveys
// them in the middle of each period, and a tick records what has come in since the last. So a slow survey
// leaves gaps in its own series, and delays nothing else.
#pragma once

#include "collect/source.h"

typedef struct Survey Survey;

// All three functions run on the survey's thread. One that is stuck is left behind at the end, so `context`
// must own all that it refers to.
typedef struct {
    void (*begin)(Survey *survey, void *context); // when collection starts; it may be NULL
    bool (*take)(Survey *survey, void *context);  // false ends the surveys
    void (*free)(void *context);
    void *context;
    uint64_t least_period_ns;
    uint64_t patience_ns; // how long the end waits for a first survey
    const char *overdue;  // the note for when that was in vain
    const char *gapped;   // the note for when a survey outlasted its period; it may be NULL
} Surveyor;

Source *survey_source_new(const SourceParts *parts, Surveyor surveyor, GError **error);

// `value` is in base units. The name, instance, source and CPU tell series apart, and are copied.
void survey_put(Survey *survey, SeriesName series, double value);
void survey_note(Survey *survey, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Becomes readable when the thread should end.
int survey_stop_fd(const Survey *survey);
