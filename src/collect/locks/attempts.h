// The locks library tries a lock before it waits for it, so a program's pthread_mutex_lock() mostly runs the
// C library's pthread_mutex_trylock(). This gives such samples to the function that the program called.
#pragma once

#include "collect/stack_walk.h"

// A zeroed one is empty.
typedef struct {
    IntMap frames; // the symbols of a wrapper and its callee to 1 more than the frame for that, or to 1
} Attempts;

void attempts_clear(Attempts *attempts);

// The walk must still have its wrappers. The frame that replaces an attempt's has no line and no instruction.
void attempts_rename(Attempts *attempts, Walk *walk);
