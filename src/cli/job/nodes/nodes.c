#include "cli/job/nodes/nodes.h"

#include "base/files.h"
#include "cli/job/job.h"
#include "cli/job/nodes/fleet.h"
#include "cli/job/whole.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "recording/folder.h"
#include "recording/layout.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

// What has come of a node's recording.
typedef struct {
    char *folder;
    int data, hold;
    uint64_t data_bytes;
    bool is_over; // no more will come
} Copy;

typedef struct {
    const Request *request;
    Whole *whole;
    guint count;
    uint64_t share_bytes;
    Copy *copies;
    bool has_begun; // a node has sent its session
} Gathering;

uint64_t nodes_share_of_size(const Request *request, GError **error)
{
    g_auto(GStrv) names = node_names_parse(args_text(request->args, "nodes"), error);
    if (!names)
        return 0;
    // The whole's session has a line or two for each node.
    enum { SHARE_MIN = 4 * KIB, SESSION_BYTES = 2 * KIB, SESSION_BYTES_EACH = 256 };
    guint count = g_strv_length(names);
    uint64_t kept = SESSION_BYTES + (uint64_t)SESSION_BYTES_EACH * count;
    uint64_t all = args_integer(request->args, "max-size"), share = (all - MIN(all, kept)) / count;
    if (share >= SHARE_MIN)
        return share;
    return fail_usage(error, "--max-size is shared among the nodes, and leaves each less than 4 KiB");
}

static void end_copy(Copy *copy)
{
    close_descriptor(&copy->data);
    close_descriptor(&copy->hold);
    copy->is_over = true;
}

static void note_failure(const Node *node, const char *cause, void *pointer)
{
    Gathering *gathering = pointer;
    say(gathering->request->args, LEVEL_WARNING, "node %s failed: %s", node->name, cause);
    Whole *whole = gathering->whole;
    if (!whole->session->end_cause) {
        session_set_node_problem(whole->session, node->index, cause);
        session_save(whole->session, whole->session_path, NULL);
    }
    end_copy(&gathering->copies[node->index]);
}

static bool begin_copy(const Gathering *gathering, const Node *node, Copy *copy, GError **error)
{
    g_autofree char *name = part_folder_name(PARTS_OF_NODES, node->name);
    copy->folder = g_build_filename(gathering->whole->folder, name, NULL);
    g_autofree char *path = g_build_filename(copy->folder, DATA_FILE_NAME, NULL);
    if (mkdir(copy->folder, 0700) != 0 ||
        (copy->data = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        return fail_errno(error, "cannot write %s", path);
    copy->hold = folder_hold(copy->folder);
    return true;
}

static bool copy_session(Gathering *gathering, const Node *node, const WireMessage *message, GError **error)
{
    Copy *copy = &gathering->copies[node->index];
    g_autofree char *text = g_strndup(message->bytes, message->size);
    g_autoptr(Session) session = session_parse(text, "its session", error);
    if (!session || (!copy->folder && !begin_copy(gathering, node, copy, error)))
        return false;
    int64_t zero_ns = session_part_zero_ns(session);
    session_set_part(session, gathering->count,
                     (PartClock){ zero_ns ? (int64_t)((uint64_t)zero_ns - (uint64_t)node->ahead_ns) : 0, 0,
                                  true, node->clock_error_ns });
    g_autofree char *path = folder_session_path(copy->folder);
    if (!session_save(session, path, error))
        return false;
    if (session->end_cause && copy->data_bytes >= session->data_bytes)
        end_copy(copy);
    Whole *whole = gathering->whole;
    if (!gathering->has_begun && session->started_us) {
        gathering->has_begun = true;
        whole->session->interval_ns = session->interval_ns;
        whole->session->started_us = g_get_real_time() + (int64_t)(session->delay_ns / NS_PER_US);
        session_save(whole->session, whole->session_path, NULL);
    }
    return true;
}

static bool receive(const Node *node, const WireMessage *message, void *pointer, GError **error)
{
    Gathering *gathering = pointer;
    Copy *copy = &gathering->copies[node->index];
    if (message_is(message, "session"))
        return copy_session(gathering, node, message, error);
    if (message_is(message, "status") && !copy->is_over) {
        g_autofree char *cause = g_strdup_printf("its Sonde ended with status %d", node->status);
        g_autofree char *path = copy->folder ? folder_session_path(copy->folder) : NULL;
        g_autoptr(Session) session = path ? session_load(path, NULL) : NULL;
        bool has_refused = node->status < 128 && node->last_words;
        if (copy->folder && has_refused && copy->data_bytes <= DATA_FILE_MAGIC_BYTES)
            folder_discard(copy->folder, true, true);
        if (session && session->end_cause)
            end_copy(copy);
        else
            note_failure(node, has_refused ? node->last_words : cause, gathering);
    }
    if (!message_is(message, "records"))
        return true;
    if ((copy->data_bytes += message->size) > gathering->share_bytes)
        return fail(error, "it sent more than its share of --max-size");
    return write_all(copy->data, message->bytes, message->size) ||
           fail_errno(error, "cannot keep its recording");
}

// A workload that has outlasted --duration holds up no report.
static bool any_is_awaited(const Gathering *gathering, const Fleet *fleet)
{
    bool may_outlast =
        args_given(gathering->request->args, "duration") && *args_rest(gathering->request->args);
    for (guint i = 0; i < gathering->count; i++)
        if (fleet_node(fleet, i)->state == NODE_RUNNING && !(may_outlast && gathering->copies[i].is_over))
            return true;
    return false;
}

static void gather(const Gathering *gathering, Fleet *fleet)
{
    const Request *request = gathering->request;
    g_autofree char *here = g_get_current_dir();
    guint count = g_strv_length(request->words);
    g_autofree char **order = g_new(char *, count + 3);
    order[0] = here;
    order[1] = (char *)request->task->name;
    memcpy(order + 2, request->words, (count + 1) * sizeof *order);
    fleet_start(fleet, "record", order);

    ProgressLine line = { 0 };
    uint64_t started_ns = monotonic_ns(), shown_s = 0;
    while (any_is_awaited(gathering, fleet) && fleet_wait(fleet)) {
        Progress progress = { monotonic_ns() - started_ns };
        if (progress.elapsed_ns / NS_PER_S > shown_s)
            progress_show(&line, request->args, &progress);
        shown_s = progress.elapsed_ns / NS_PER_S;
    }
    progress_hide(&line);
}

// That of the first workload that failed, or else Sonde's own if a node did. If no node recorded, they may
// all have refused for one reason.
static int status_of(const Gathering *gathering, const Fleet *fleet, bool has_recorded)
{
    bool is_whole = has_recorded;
    for (guint i = 0; i < gathering->count; i++) {
        const Node *node = fleet_node(fleet, i);
        bool has_failed = node->state != NODE_ENDED || session_node_problem(gathering->whole->session, i);
        if (node->state == NODE_ENDED && node->status && !(has_recorded && has_failed))
            return node->status;
        is_whole &= !has_failed;
    }
    return is_whole ? 0 : 125;
}

static int conclude(Gathering *gathering, Fleet *fleet, GError **error)
{
    const Request *request = gathering->request;
    if (whole_discard(gathering->whole)) {
        const char *cause = session_node_problem(gathering->whole->session, 0);
        say(request->args, LEVEL_ERROR, "no node recorded anything; %s: %s", fleet_node(fleet, 0)->name,
            cause ? cause : "it sent nothing");
        return fleet_signal(fleet) ? 128 + fleet_signal(fleet) : status_of(gathering, fleet, false);
    }
    if (fleet_signal(fleet) == SIGQUIT)
        return 128 + SIGQUIT;
    whole_conclude(gathering->whole, request, -1, error);
    close_descriptor(&gathering->whole->hold);
    for (uint64_t said_ns = monotonic_ns() + NS_PER_S / 2; fleet_wait(fleet);) {
        if (monotonic_ns() > said_ns)
            say(request->args, LEVEL_WARNING,
                "collection has ended, and a workload still runs: waiting for it");
        said_ns = monotonic_ns() > said_ns ? UINT64_MAX : said_ns;
    }
    return status_of(gathering, fleet, true);
}

int nodes_record(const Request *request, GError **error)
{
    if (job_is_to_be_launched(request))
        return fail_usage(error,
                          "--nodes would start the job once on each node: leave it out, and give the hosts "
                          "to the launcher");
    g_auto(GStrv) names = node_names_parse(args_text(request->args, "nodes"), error);
    uint64_t share_bytes = names ? nodes_share_of_size(request, error) : 0;
    if (!share_bytes)
        return 0;
    g_autoptr(Whole) whole = whole_new(request, args_rest(request->args));
    session_hold_nodes(whole->session, (const char *const *)names);
    if (!whole_begin(whole, request, error))
        return 0;

    Gathering gathering = { request, whole, g_strv_length(names), share_bytes,
                            g_new(Copy, g_strv_length(names)) };
    for (guint i = 0; i < gathering.count; i++)
        gathering.copies[i] = (Copy){ .data = -1, .hold = -1 };
    g_autoptr(Fleet) fleet =
        fleet_new(names, args_integer(request->args, "node-timeout"),
                  (FleetListener){ receive, note_failure, &gathering, .names_lines = true });
    gather(&gathering, fleet);
    int status = conclude(&gathering, fleet, error);
    for (guint i = 0; i < gathering.count; i++) {
        end_copy(&gathering.copies[i]);
        g_free(gathering.copies[i].folder);
    }
    g_free(gathering.copies);
    return status;
}
