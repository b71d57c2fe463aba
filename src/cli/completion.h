// Scripts that complete Sonde's commands, options and choices. `commands` is of Command.
#pragma once

#include "cli/help.h"

char *completion_for_bash(const GArray *commands);
char *completion_for_zsh(const GArray *commands);
