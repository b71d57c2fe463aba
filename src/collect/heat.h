// Finds the hot functions while recording, and has their source and machine code copied into the recording.
// The binary and its source may be gone or rebuilt by the time of a report.
#pragma once

#include "collect/stack_walk.h"

typedef struct {
    uint64_t samples;
    uint64_t recent_samples;
    uint64_t code_bytes;
    GPtrArray *recent; // of Routine *: those hit since the last call of heat_quote()
} Heat;

void heat_add(Heat *heat, const Walk *walk);

// Call this before any binary's sites are freed.
void heat_quote(Heat *heat);
