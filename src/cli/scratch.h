// A private folder for a recording that is not to be kept. A signal that ends Sonde removes it too, so there
// is only one at a time.
#pragma once

#include "base/error.h"

// Its path, which lasts until it is removed.
const char *scratch_make(GError **error);
void scratch_remove(void);

// Lets the next Ctrl-C pass, or with `false` no longer. It ends the perf that writes into Sonde's input, and
// then the report is due.
void scratch_outlast_interrupt(bool outlasts);
