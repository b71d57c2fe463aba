// Keeps a thread's work that can wait to the CPU time that others leave.
//
// A low priority would do that too, but an ordinary user cannot raise it again when the work is needed, and
// the thread could be left waiting with a lock held.
#pragma once

#include "base/common.h"

typedef struct Courtesy Courtesy;

Courtesy *courtesy_new(void);
void courtesy_free(Courtesy *courtesy);

// These two are for the thread that works. The work that it now begins waits no longer than `due_ns`.
void courtesy_begin(Courtesy *courtesy, uint64_t due_ns);
// Call it often, with no lock held. It sleeps if another thread wants this CPU. NULL never does.
void courtesy_give_way(Courtesy *courtesy);

// For a thread that waits for the work: while this is set, it gives way to nobody.
void courtesy_hurry(Courtesy *courtesy, bool is_hurried);
