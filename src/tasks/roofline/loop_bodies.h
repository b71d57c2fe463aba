// The loops of machine code that was not seen to run: each stretch that a branch at its end leads back over.
#pragma once

#include "recording/recording.h"
#include "report/report.h"

typedef struct {
    uint64_t start, end;
    WorkRecord work; // of its instructions once each, without those of the loops inside it
} LoopBody;

typedef struct LoopBodies LoopBodies;

// Those of the symbols that machine_code_gather() gives. There are none if this build has no decoder for the
// recording's architecture.
LoopBodies *loop_bodies_find(const Recording *recording, const IntMap *wanted, bool from_disk,
                             guint vector_bytes);
// Says so, if that is why there are none.
void loop_bodies_note_lack(const Recording *recording, Report *report);
void loop_bodies_free(LoopBodies *bodies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoopBodies, loop_bodies_free)

// The innermost that holds a frame, or NULL.
const LoopBody *loop_body_of_frame(const LoopBodies *bodies, Id frame);
