// Completes a stack that is deeper than the kernel can copy, where that is all but certain.
//
// A thread's outer frames, such as main's, stay for a long time. If a cut stack ends in a frame that every
// one of the thread's last whole stacks had, at the same address and under the same callers, it is still
// under them. Any other cut stack stays cut.
#pragma once

#include "collect/stack_walk.h"

typedef struct StackBases StackBases;

StackBases *stack_bases_new(void);
// Notes how many stacks it completed, and frees it.
void stack_bases_finish(StackBases *bases, Writer *writer);

// `frames` are those of the walk's sites, with room for STACK_DEPTH_MAX. It learns from a whole walk. To a
// cut one it may add frames, and then sets `depth` and `is_whole`; `sites` stay as they were.
void stack_bases_complete(StackBases *bases, uint32_t tid, Walk *walk, Id *frames);
