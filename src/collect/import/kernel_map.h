// Where the recorded kernel and its modules lay, and which of them this machine can name.
#pragma once

#include "collect/import/leftovers.h"
#include "collect/modules.h"

// Takes a mapping of the kernel's.
void kernel_map_add(Modules *modules, Leftovers *leftovers, const PerfMapping *mapping);

// Notes that the kernel has no names, if samples needed them.
void kernel_map_note_missed(Modules *modules, Writer *writer);
