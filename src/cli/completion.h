// Scripts that complete Sonde's commands, options and choices. `topics` is of Topic.
#pragma once

#include "cli/help.h"

char *completion_for_bash(const GArray *topics);
char *completion_for_zsh(const GArray *topics);
