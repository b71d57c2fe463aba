// What a recording is of, and how it ended: the file NAME.ses.
#pragma once

#include "recording/plan.h"

enum { SESSION_FORMAT = 1 };

#define SESSION_SUFFIX ".ses"
#define SESSION_BYTES_MAX (64 * MIB)

// In the details: the process that recorded, which is a part of the whole system.
#define SONDE_PID_KEY "sonde_pid"

typedef struct {
    char *name;
    EventMeasure measure;
    bool user;
    bool kernel;
    uint64_t count;        // how often it happened in all, sampled or not; 0 if that was not counted
    bool is_empty;         // it is known to have no samples
    bool hides_stack_ends; // nothing tells whether a stack of it is whole
} SessionEvent;

typedef struct {
    char *task;
    char *version;      // of the Sonde that recorded
    char *command_line; // Sonde's own
    char *target;       // in words
    char *launch;       // of a job that Sonde launched: the launcher's whole command
    json_t *machine;    // from machine_to_json()
    json_t *details;    // as in Plan
    int64_t started_us; // since 1970, or 0 if unknown
    GArray *events;     // of SessionEvent
    guint frequency_hz; // 0 if samples were taken by period
    uint64_t interval_ns;
    uint64_t poll_ns;  // the time between readings, or 0 if there are none
    uint64_t delay_ns; // that passed before collection started
    bool stacks;
    bool cpu_counted;         // the checkpoints have the target's CPU time
    bool is_program;          // the target is one program, so its waiting is of interest
    bool per_task;            // each task had a timer of its own, which a short one does not outlive
    bool timer_signals;       // they stood in for perf events
    bool user_only_by_choice; // as in Plan
    bool is_imported;         // from a perf.data
    uint64_t skipped_records; // of that file, as they were not understood
    json_t *parts;            // of a recording of parts, or NULL: see parts.h
    json_t *part;             // of one of them, or NULL
    uint64_t origin_ns;       // when collection started, by CLOCK_MONOTONIC; it is not saved
    size_t text_bytes;        // of the file that it was read from

    char *end_cause;     // NULL until collection has ended
    int exit_status;     // the workload's as a shell gives it, or -1
    uint64_t data_bytes; // the size of the data file at the end
} Session;

Session *session_new(const char *task);
Session *session_from_plan(const char *task, const Plan *plan, const Machine *machine);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

// Copies the event's name.
void session_add_event(Session *session, SessionEvent event);

// Replaces the file in one step, or leaves it as it was.
bool session_save(const Session *session, const char *path, GError **error);
// The same, but fails if there is one: of several that try at once, one succeeds.
bool session_create(const Session *session, const char *path, GError **error);
// Whether a file is what either of them writes first.
bool session_is_draft(const char *name);
Session *session_load(const char *path, GError **error);

// The text of the file. `name` is for messages.
char *session_to_text(const Session *session);
Session *session_parse(const char *text, const char *name, GError **error);

// The one session file in a folder.
char *session_find(const char *folder, GError **error);
