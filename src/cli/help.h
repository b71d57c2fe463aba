// A command's options as its --help, its manual page and its completions list them.
#pragma once

#include "cli/commands.h"

typedef struct {
    const char *heading; // equal ones have the same pointer
    const Param *param;
    char letter; // 0 also where an earlier option has taken the Param's
} HelpOption;

// Of HelpOption: those that a user can give, heading by heading. Of a command that lists the options of
// tasks, only those of `task`, unless that is NULL.
GArray *help_options(const Command *command, const Task *task);

void help_show(const Command *command, const Task *task);
void help_show_commands(void);

// The Param's help, with its default and its other name.
char *help_describe(const Param *param);
