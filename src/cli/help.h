// What a command says of itself. Its --help, its manual page and its completions all follow from that.
#pragma once

#include "tasks/args.h"

typedef struct {
    const ParamGroup *group;
    const Param *param;
    char letter; // 0 also where an earlier option has taken the Param's
} HelpOption;

typedef struct {
    char *usage;
    const char *summary;
    GArray *options; // of HelpOption: those that a user can give, group by group
    ArgsKind kind;
    const char *examples; // or NULL
} Help;

// `groups` is of ParamGroup *.
Help *help_new(const char *usage, const char *summary, const GPtrArray *groups, ArgsKind kind,
               const char *examples);
void help_free(Help *help);

// Frees it too, and returns the exit status.
int help_show(Help *help);

// The Param's help, with its default and its other name.
char *help_describe(const Param *param);

// A task or another command, as `sonde help` lists it.
typedef struct {
    const char *name;
    const char *summary;
    Help *help;
} Topic;
