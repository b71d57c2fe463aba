// Options as data, and a command line read against them. Parsing and help both follow from a Param.
#pragma once

#include "base/common.h"
#include "base/error.h"

typedef enum {
    PARAM_FLAG,
    PARAM_TEXT,
    PARAM_TEXT_LIST, // it may be repeated, and the values are joined with commas
    PARAM_CHOICE,    // one of the words of `placeholder`, which has bars between them
    PARAM_INTEGER,
    PARAM_TIME, // in nanoseconds; a bare number is in seconds
    PARAM_SIZE,
    PARAM_NUMBERS, // as in "0,2,8-11", and it may be repeated; "ALL" is as if it were not given
} ParamType;

typedef struct {
    const char *name;
    char letter; // or 0
    ParamType type;
    const char *placeholder;
    const char *help;
    const char *fallback; // the default, as a user would write it
    uint64_t least, most; // of an integer, a time or a size; `most` is 0 for no limit
    bool in_ms;           // a bare time is in milliseconds
    bool only_recording;  // it has no effect on a report of an earlier recording
    bool is_redundant;    // it is there for a vendor's command lines: it does nothing, or what another does
    const char *alias;    // a second long name, as a vendor's tool has it
} Param;

typedef struct {
    const char *title;
    const Param *params; // ends with one that has no name
} ParamGroup;

typedef struct Args Args;

typedef enum {
    ARGS_OF_RECORDING, // the first word that is no option starts the workload's command
    ARGS_OF_REPORT,    // options and other words may come in any order
} ArgsKind;

// `groups` is of ParamGroup *. Where two have the same name or letter, it is the earlier one's. `words` ends
// with NULL.
Args *args_parse(const GPtrArray *groups, ArgsKind kind, char **words, GError **error);
// For a task that works for another: `words`, which must be right, and for the other options of `groups` what
// `base` has, defaults too.
Args *args_derive(const Args *base, const GPtrArray *groups, char **words);
void args_free(Args *args);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Args, args_free)

ArgsKind args_kind(const Args *args);
// The words that are no options, ending with NULL.
char **args_rest(const Args *args);

// An option that the command does not have is one that was not given.
bool args_given(const Args *args, const char *name);
// Each gives the default of an option that was not given; without one, NULL or 0.
const char *args_text(const Args *args, const char *name);
uint64_t args_integer(const Args *args, const char *name);
GArray *args_numbers(const Args *args, const char *name);

static inline bool args_is(const Args *args, const char *name, const char *choice)
{
    return g_strcmp0(args_text(args, name), choice) == 0;
}
