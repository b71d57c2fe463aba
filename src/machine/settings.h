// The machine's settings that matter for speed.
#pragma once

#include "machine/machine.h"

// An object of texts, by the names in docs/system.md. It lacks those that the machine does.
json_t *settings_read(const Machine *machine);
