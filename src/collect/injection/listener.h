// Names the stacks that a preloaded library sends, for a source that keeps sums of its own and writes no
// samples. One thread at a time uses it.
#pragma once

#include "collect/injection/injection.h"
#include "collect/injection/program_stack.h"

typedef struct Listener Listener;

typedef void StackVisitor(const MessageHead *head, Id stack, void *context);

// The injection must outlive it.
Listener *listener_new(Injection *injection, StackVisitor *visit, void *context);
// Writes what is still to come of lines, for the caller to flush.
void listener_free(Listener *listener);

StackNamer *listener_namer(Listener *listener);

// Visits the samples that have come, and gives their number. Call it every few milliseconds. With
// `is_urgent`, new mappings are read now, whatever that costs their process.
guint listener_drain(Listener *listener, bool is_urgent);
