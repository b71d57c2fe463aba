// The loops of machine code that was not seen to run: each stretch that a branch at its end leads back over.
#pragma once

#include "base/common.h"
#include "recording/records.h"

typedef struct {
    uint64_t start, end;
    WorkRecord work; // of its instructions once each, without those of the loops inside it
} LoopBody;

// Of LoopBody, shortest first. It is empty if this build has no decoder for the architecture, which is as
// uname gives it. `address` is that of the first byte.
GArray *loop_bodies_find(const char *architecture, guint vector_bytes, const GByteArray *code,
                         uint64_t address);

// The innermost that holds an address, or NULL.
LoopBody *loop_body_at(const GArray *bodies, uint64_t address);
