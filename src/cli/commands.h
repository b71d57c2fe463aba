// Sonde's commands as data. How a line is read, the help, the manual and the completions all follow from it.
#pragma once

#include "tasks/task.h"

typedef struct {
    const Task *task; // that is to be recorded, or NULL
    const Args *args;
    char **words;             // after the command's name
    const char *command_line; // Sonde's own
    bool lists;               // `sonde TASK list`
} Request;

typedef struct {
    const char *name;
    const char *summary;     // in the list of commands
    const char *description; // on its own page, if that is not the summary
    const char *usage;       // what follows the name
    const char *examples;    // or NULL

    ArgsKind kind;
    const Task *task;         // that it records, or NULL
    bool reads_recordings;    // and so has the options of their task
    bool lists_tasks_options; // in its help, though it has no task of its own
    bool takes_only_options;
    const ParamGroup *own;       // these go before the task's,
    const ParamGroup *shared[4]; // and these after, until NULL
    const ParamGroup *hidden;    // what one Sonde gives another, and the help leaves out; or NULL
    const char *implied;         // an option that goes without saying, or NULL

    // Returns the exit status, unless it sets `error`.
    int (*run)(const Request *request, GError **error);
} Command;

extern const Command report_command, diff_command, serve_command, obfuscate_command, node_command,
    doctor_command, snapshot_command, help_command;

// In record.c.
Command command_of_task(const Task *task);

// Of Command: the tasks', and then the others.
GArray *commands_list(void);
// NULL if there is none of that name.
const Command *commands_find(const GArray *commands, const char *name);

// Of ParamGroup *, without the hidden ones. `task` may be NULL.
GPtrArray *command_params(const Command *command, const Task *task);

// With no `task`, a command that reads recordings reads the words for any task that takes them, since only
// they can name the recording.
Args *command_parse(const Command *command, const Task *task, char **words, GError **error);
