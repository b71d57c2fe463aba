// Manual pages, in the language of man(7).
#pragma once

#include "cli/help.h"

// sonde(1). `commands` is of Command.
char *manual_of_sonde(const GArray *commands);
// sonde-NAME(1).
char *manual_of_command(const Command *command);
