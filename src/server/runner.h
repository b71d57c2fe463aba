// Starts, stops, moves and removes tasks, one change at a time. Any thread may call any function.
#pragma once

#include "server/entry.h"

typedef struct {
    uint64_t max_bytes;   // of one task
    uint64_t floor_bytes; // of free disk
} Limits;

typedef struct Runner Runner;

// Takes up the tasks that an earlier server left. Only one may work on a shelf.
Runner *runner_new(const char *shelf, Limits limits, GError **error);
// Running tasks go on.
void runner_free(Runner *runner);

// How large a new task may become; 0, with an error, if the disk is at its floor.
uint64_t runner_room(const Runner *runner, GError **error);

// The options that the server adds to an order's. Fails if that asks for more room than a task may have.
bool runner_limit_size(const Runner *runner, const json_t *order, GPtrArray *words, GError **error);

// Makes a task, starts it if it is due, and gives its id. `client` is for the log.
char *runner_submit(Runner *runner, const json_t *order, const char *client, GError **error);

// As Ctrl-C does: what was recorded stays.
bool runner_stop(Runner *runner, const char *id, GError **error);
// Ends the task with its command, or keeps it from starting. What was recorded is discarded.
bool runner_cancel(Runner *runner, const char *id, GError **error);
bool runner_delete(Runner *runner, const char *id, GError **error);
// Gives the new id. NULL leaves a part as it is.
char *runner_rename(Runner *runner, const char *id, const char *project, const char *name, GError **error);

// Starts what is due, and holds the floor. To be called about once a second.
void runner_tick(Runner *runner);
