// A task as its folder shows it now. The server remembers nothing that decides a task's state, so a new one
// sees the same as one that was killed.
//
// The folder is an ordinary recording. If the server made it, it also has a ticket and a log.
#pragma once

#include "recording/parts.h"
#include "server/shelf.h"

typedef enum {
    STATE_SCHEDULED,
    STATE_RUNNING,
    STATE_FINISHED,
    STATE_CUT_SHORT, // its Sonde was killed
    STATE_FAILED,
    STATE_CANCELLED,
} State;

typedef struct {
    char *id;
    char *path;
    char *log;
    // The `order`, its `client`, its folder's `inode`, and the id of the run that it comes `after`. Then what
    // has become of it: `started_at`, `failure`, `stopped_by`, `cancelled_at`. NULL if the server did not
    // make it.
    json_t *ticket;
    Session *session; // NULL if there is no recording
    Recording *nodes; // the same, open, if it is of several nodes
    char *damage;     // why there is none, though there are files
    Contents contents;
    State state;
    pid_t pid; // of its Sonde, if the server started that and it still runs
} Entry;

// False if the task in that folder is over, or not the server's. It is much quicker than opening it.
bool entry_may_need_tending(const char *path);

Entry *entry_open(const char *shelf, const char *id, GError **error);
void entry_free(Entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Entry, entry_free)

static inline bool entry_is_active(const Entry *entry)
{
    return entry->state == STATE_SCHEDULED || entry->state == STATE_RUNNING;
}

static inline bool entry_is_job(const Entry *entry)
{
    return entry->session && json_object_get(entry->session->parts, "ranks");
}

static inline const json_t *entry_order(const Entry *entry)
{
    return json_object_get(entry->ticket, "order");
}

bool entry_has_result(const Entry *entry);
// The folder of its recording, or of that of one of its nodes. `node` may be NULL.
char *entry_result(const Entry *entry, const char *node, GError **error);

// Writes the ticket of a task that is scheduled, in the empty folder `path`. `after` may be NULL.
bool entry_create(const char *path, const json_t *order, const char *client, const char *after,
                  GError **error);
// Saves a member of the ticket, and takes over the value.
bool entry_mark(Entry *entry, const char *key, json_t *value, GError **error);
// Removes all but the ticket and the log.
void entry_discard_recording(const Entry *entry);

static inline double wall_time_s(void)
{
    return (double)g_get_real_time() / G_USEC_PER_SEC;
}
