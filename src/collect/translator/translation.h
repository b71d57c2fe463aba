// Runs the workload under the translator (inject/translator/), and records what that counts.
//
// It stands before the recorder, to map samples back to the program's own addresses. A thread of its own
// reads the counters and the traces. One lock keeps the two apart, as both use the converter.
#pragma once

#include "collect/recorder.h"

typedef struct Translation Translation;

// Where the program cannot be translated, it says so in a note, and all its time is native. The arguments
// must outlive it.
Translation *translation_new(const Plan *plan, Writer *writer, GError **error);
void translation_free(Translation *translation);

// To preload after any other library; or NULL.
const char *translation_library(const Translation *translation);

// Returns the sink to use in place of the recorder's. `origin_ns` is the monotonic time at which collection
// starts.
RecordSink translation_start(Translation *translation, Sampler *sampler, Recorder *recorder,
                             uint64_t origin_ns);
// What the program does from now on is left out.
void translation_end(Translation *translation);
// Once the sink has had every record, and before the recorder is finished: writes the rest.
void translation_finish(Translation *translation);
