#include "cli/job/whole.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/share.h"
#include "recording/folder.h"

#include <fcntl.h>

Whole *whole_new(const Request *request, char **command)
{
    Whole *whole = g_new(Whole, 1);
    *whole = (Whole){ .session = session_new(request->task->name), .hold = -1 };
    Session *session = whole->session;
    g_autoptr(Machine) machine = machine_read(NULL, NULL);
    session->machine = machine ? machine_to_json(machine) : NULL;
    session->command_line = g_strdup(request->command_line);
    session->target =
        *command ? text_command_line((const char *const *)command) : g_strdup(TARGET_SYSTEM_NAME);
    session->started_us = g_get_real_time();
    return whole;
}

void whole_free(Whole *whole)
{
    close_descriptor(&whole->hold);
    session_free(whole->session);
    g_free(whole->session_path);
    g_free(whole->folder);
    g_free(whole);
}

void whole_set_folder(Whole *whole, const char *folder)
{
    g_free(whole->folder);
    g_free(whole->session_path);
    whole->folder = g_strdup(folder);
    whole->session_path = folder_session_path(folder);
}

bool whole_check(const Whole *whole, const Request *request, GError **error)
{
    const Args *args = request->args;
    bool is_summary = !session_job(whole->session) || !request->task->reports_jobs;
    return (!is_summary || args_given(args, "no-report") || output_check_summary(args, error)) &&
           output_check(args, error) && share_check(args, whole->folder, error);
}

bool whole_begin(Whole *whole, const Request *request, GError **error)
{
    g_autofree char *asked = share_folder(request->args),
                    *folder = folder_make(asked, request->task->name, &whole->is_new, error);
    if (!folder)
        return false;
    whole_set_folder(whole, folder);
    if (!whole_check(whole, request, error) || !session_create(whole->session, whole->session_path, error)) {
        folder_discard(folder, false, whole->is_new);
        return false;
    }
    whole->hold = folder_hold(folder);
    return true;
}

bool whole_discard(const Whole *whole)
{
    g_autoptr(GPtrArray) names = folder_names("%s", whole->folder);
    POINTERS_FOR_EACH(const char, name, names)
        if (part_folder_is_named(name))
            return false;
    folder_discard(whole->folder, true, whole->is_new);
    return true;
}

static char *doom_path(const Whole *whole)
{
    return g_build_filename(whole->folder, ".doomed", NULL);
}

void whole_doom(const Whole *whole)
{
    g_autofree char *path = doom_path(whole);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    close_descriptor(&fd);
}

bool whole_is_doomed(const Whole *whole)
{
    g_autofree char *path = doom_path(whole);
    return access(path, F_OK) == 0;
}

static bool is_plain(const char *cause)
{
    return g_str_equal(cause, "workload exited") || g_str_equal(cause, END_AT_FINALIZE);
}

// The first part's that is worth telling. A rank may be missing because it was not meant to be measured.
static const char *cause_of_end(const Recording *recording)
{
    bool is_of_nodes = recording_parts_kind(recording) == PARTS_OF_NODES;
    const char *cause = NULL;
    for (guint i = 0; i < recording_part_count(recording); i++) {
        const Part *part = recording_part(recording, i);
        if (part->state == PART_CUT_SHORT || (part->state == PART_MISSING && is_of_nodes))
            return is_of_nodes ? "a node failed" : "a rank was cut short";
        if (!cause && part->end_cause && !is_plain(part->end_cause))
            cause = part->end_cause;
    }
    return cause ? cause : "workload exited";
}

static int first_failure(const Recording *recording)
{
    int status = -1;
    for (guint i = 0; i < recording_part_count(recording) && status <= 0; i++)
        status = MAX(status, recording_part(recording, i)->exit_status);
    return status;
}

static void take_from_first_part(Session *session, Recording *recording)
{
    g_autoptr(Recording) first = NULL;
    for (guint i = 0; i < recording_part_count(recording) && !first; i++)
        first = recording_open_part(recording, i, NULL);
    if (!first)
        return;
    session->interval_ns = first->session->interval_ns;
    session->poll_ns = first->session->poll_ns;
    session->delay_ns = first->session->delay_ns;
    json_object_update(session->details, first->session->details);
    if (recording_parts_kind(recording) == PARTS_OF_NODES) {
        g_free(session->target);
        session->target = g_strdup(first->session->target);
    }
    json_decref(session->machine);
    session->machine = json_incref(first->session->machine);
}

void whole_conclude(Whole *whole, const Request *request, int status, GError **error)
{
    g_autofree char *doom = doom_path(whole);
    unlink(doom);
    g_autoptr(Recording) recording = recording_open(whole->folder, error);
    if (!recording)
        return;
    Session *session = recording->session;
    if (session_job(session))
        session_hold_ranks(session, recording_part_count(recording), session_job(session));
    take_from_first_part(session, recording);
    session->end_cause = g_strdup(cause_of_end(recording));
    session->exit_status = status >= 0 ? status : first_failure(recording);
    recording->cut_short = recording->is_in_progress = false;
    whole->session->exit_status = session->exit_status;
    GError **first = session_save(session, whole->session_path, error) ? error : NULL;
    Destination destination = { whole->folder, *args_rest(request->args) };
    record_deliver(request, recording, !args_given(request->args, "no-report"), destination, first);
    record_say_where(request, whole->folder);
}
