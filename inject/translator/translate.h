// Writes copies of the program's code. It needs the lock.
#pragma once

#include "inject/translator/cache.h"

// The entry for `pc`, which is made if there is none, and has a landing if that is asked for. NULL, and why,
// if the code cannot be translated.
Entry *translate(const Mapping *mapping, uint64_t pc, bool is_traced, bool needs_landing, Lapse *lapse);
