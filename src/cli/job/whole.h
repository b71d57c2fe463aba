// The folder and the session of a recording of parts, for the Sondes that make it.
#pragma once

#include "cli/record.h"
#include "recording/parts.h"

typedef struct {
    char *folder;
    char *session_path;
    Session *session;
    bool is_new; // the folder was made for it
    int hold;    // see folder_hold(); -1 if this Sonde has none
} Whole;

// With no folder yet. `command` is the workload's, and may be empty. The caller says what parts its session
// holds.
Whole *whole_new(const Request *request, char **command);
void whole_free(Whole *whole);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Whole, whole_free)

void whole_set_folder(Whole *whole, const char *folder);

// Fails early if its report or its package could not be written.
bool whole_check(const Whole *whole, const Request *request, GError **error);

// For the one Sonde that starts all others: makes and holds the folder that the options ask for.
bool whole_begin(Whole *whole, const Request *request, GError **error);
// Removes one that has no parts; false if it has any.
bool whole_discard(const Whole *whole);

// A rank has gone that the others need, so the launcher is about to kill them: they are to finish their
// recordings while they can.
void whole_doom(const Whole *whole);
bool whole_is_doomed(const Whole *whole);

// Says in the session how the parts ended, and delivers the report. `status` is the workload's, or -1 to take
// that of the first part that failed.
void whole_conclude(Whole *whole, const Request *request, int status, GError **error);
