// The commands. Each takes the words after its name, ending with NULL, and returns the exit status.
// One that sets `error` leaves the status to the caller.
#pragma once

#include "cli/help.h"
#include "tasks/task.h"

typedef struct {
    const char *name;
    const char *summary;
    int (*run)(char **words, GError **error);
    Help *(*help)(void);
} Command;

// Ends with one that has no name.
extern const Command commands[];

// `command_line` is Sonde's own, for the recording.
int run_task(const Task *task, char **words, const char *command_line, GError **error);
int run_report(char **words, GError **error);
int run_diff(char **words, GError **error);
int run_serve(char **words, GError **error);
int run_doctor(char **words, GError **error);
int run_node(char **words, GError **error);
int run_obfuscate(char **words, GError **error);
int print_version(void);
int run_snapshot(char **words, GError **error);
int run_help(char **words, GError **error);

Help *help_of_task(const Task *task);
Help *help_of_report(void);
Help *help_of_diff(void);
Help *help_of_serve(void);
Help *help_of_doctor(void);
Help *help_of_node(void);
Help *help_of_obfuscate(void);
Help *help_of_snapshot(void);
Help *help_of_help(void);

// The options of a command, as ParamGroup *: its own, those of `task`, and those that all have. Either may be
// NULL.
GPtrArray *command_params(const ParamGroup *own, const Task *task, ArgsKind kind);

// A later command has the options of its recording's task, which only the options can name. So it first reads
// them for any task that takes them.
Args *parse_for_any_task(Args *(*parse_for)(const Task *, char **words, GError **), char **words,
                         GError **error);
const Task *task_of_recording(const Recording *recording, GError **error);

// What `--dry-run` and `TASK list` show.
Report *plan_report(const Task *task, const Plan *plan, const Machine *machine);
Report *event_list_report(const Machine *machine);
