#include "server/describe.h"

#include "base/parse.h"
#include "server/child.h"
#include "server/order.h"

#include <fcntl.h>
#include <sys/stat.h>

// A folder's time is coarse, so a change just after another may leave it as it is.
enum { SETTLED_S = 2 };

static const char *const state_names[] = {
    [STATE_SCHEDULED] = "scheduled", [STATE_RUNNING] = "running", [STATE_FINISHED] = "finished",
    [STATE_CUT_SHORT] = "cut short", [STATE_FAILED] = "failed",   [STATE_CANCELLED] = "cancelled",
};

static json_t *number_unless_zero(double number)
{
    return number ? json_real(number) : json_null();
}

static json_t *exit_status_of(int status)
{
    return status < 0 ? json_null() : json_integer(status);
}

static char *output_of(const Entry *entry)
{
    auto_close int fd = open(entry->log, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return fd < 0 ? NULL : child_log_tail(fd);
}

static char *failure_of(const Entry *entry)
{
    if (entry->state != STATE_FAILED)
        return NULL;
    const char *known = entry->damage ? entry->damage : document_string(entry->ticket, "failure");
    if (known)
        return g_strdup(known);
    if (entry->nodes)
        return g_strdup("no node recorded anything");
    if (!json_object_get(entry->ticket, "started_at"))
        return g_strdup("it was scheduled in another folder or by another user, and so is not started here");
    g_autofree char *output = output_of(entry);
    char *words = output ? child_last_words(output) : NULL;
    return words ? words : g_strdup("it was ended before it had recorded anything");
}

static const char *end_cause_of(const Entry *entry, const char *cause)
{
    const char *stopped_by = document_string(entry->ticket, "stopped_by");
    // The ranks of a job know only that their launcher ended them.
    bool was_stopped = g_strcmp0(cause, "interrupted") == 0 || (cause && stopped_by && entry_is_job(entry));
    return !was_stopped ? cause : stopped_by ? stopped_by : "stopped";
}

static json_t *describe_node(const Entry *entry, const Part *part)
{
    State state = part->state == PART_WHOLE                         ? STATE_FINISHED
                  : entry->state == STATE_RUNNING && !part->problem ? STATE_RUNNING
                  : part->state == PART_CUT_SHORT                   ? STATE_CUT_SHORT
                                                                    : STATE_FAILED;
    return json_pack("{ss ss sb so so so}", "name", part->name, "state", state_names[state], "has_result",
                     part->state != PART_MISSING, "end_cause",
                     document_text(end_cause_of(entry, part->end_cause)), "exit_status",
                     exit_status_of(part->exit_status), "failure", document_text(part->problem));
}

static json_t *describe_nodes(const Entry *entry)
{
    json_t *nodes = json_array();
    for (guint index = 0; entry->nodes && index < recording_part_count(entry->nodes); index++)
        json_array_append_new(nodes, describe_node(entry, recording_part(entry->nodes, index)));
    return nodes;
}

static json_t *summarise(const Entry *entry)
{
    static const Session none = { .exit_status = -1 };
    const Session *session = entry->session ? entry->session : &none;
    const json_t *order = entry_order(entry);
    g_auto(GStrv) names = g_strsplit(entry->id, "/", 2);
    g_autofree char *failure = failure_of(entry);
    double started_s = order_number(entry->ticket, "started_at"), due_s = order_number(order, "start_at");
    double time_s = started_s             ? started_s
                    : session->started_us ? (double)session->started_us / G_USEC_PER_SEC
                    : due_s               ? due_s
                                          : (double)entry->contents.changed_ns / NS_PER_S;
    // clang-format off
    return json_pack("{ss ss? ss so ss sf so sb so so so sI so}",
        "id", entry->id,
        "project", g_str_equal(names[0], NO_PROJECT) ? NULL : names[0],
        "name", names[1],
        "analysis", document_text(session->task ? session->task : document_string(order, "analysis")),
        "state", state_names[entry->state],
        "time", time_s,
        "target", document_text(session->target),
        "has_result", entry_has_result(entry),
        "end_cause", document_text(end_cause_of(entry, entry_has_result(entry) ? session->end_cause : NULL)),
        "exit_status", exit_status_of(session->exit_status),
        "failure", document_text(failure),
        "bytes", (json_int_t)entry->contents.bytes,
        "nodes", describe_nodes(entry));
    // clang-format on
}

static json_t *progress_of(const Entry *entry)
{
    const Session *session = entry->session;
    if (entry->state != STATE_RUNNING || !session || session->end_cause || !session->started_us)
        return json_null();
    const json_t *duration = json_object_get(json_object_get(entry_order(entry), "options"), "duration");
    uint64_t duration_ns = (uint64_t)(json_number_value(duration) * NS_PER_S);
    if (json_is_string(duration))
        parse_time(json_string_value(duration), NS_PER_S, &duration_ns);
    return json_pack("{sf so so}", "elapsed_s", wall_time_s() - (double)session->started_us / G_USEC_PER_SEC,
                     "duration_s", number_unless_zero(seconds_of(duration_ns)), "interval_s",
                     number_unless_zero(seconds_of(session->interval_ns)));
}

json_t *describe_task(const Entry *entry)
{
    json_t *task = summarise(entry);
    const json_t *order = entry_order(entry);
    g_autofree char *output = output_of(entry),
                    *ordered = order ? order_command_line(order, NULL, NULL) : NULL;
    const char *recorded = entry->session ? entry->session->command_line : NULL;
    // clang-format off
    json_object_update_new(task, json_pack("{so so sO? so so sb sb so}",
        "folder", document_text(entry->path),
        "command_line", document_text(ordered ? ordered : recorded),
        "order", order,
        "host", document_text(entry->session ? document_string(entry->session->machine, "host") : NULL),
        "progress", progress_of(entry),
        "is_job", entry_is_job(entry),
        "can_stop", entry->pid != 0,
        "output", document_text(output)));
    // clang-format on
    return task;
}

typedef struct {
    struct stat folder;
    char text[];
} Kept;

struct Listing {
    const char *shelf;
    GMutex lock;
    GHashTable *kept; // id to Kept
};

static GHashTable *kept_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_rc_box_release);
}

Listing *listing_new(const char *shelf)
{
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){ shelf, .kept = kept_new() };
    g_mutex_init(&listing->lock);
    // So that the first client need not wait for it.
    g_free(listing_text(listing));
    return listing;
}

void listing_free(Listing *listing)
{
    g_hash_table_unref(listing->kept);
    g_mutex_clear(&listing->lock);
    g_free(listing);
}

static Kept *summarise_anew(const char *shelf, const char *id, const struct stat *folder)
{
    g_autoptr(Entry) entry = entry_open(shelf, id, NULL);
    if (!entry)
        return NULL;
    g_autoptr(json_t) summary = summarise(entry);
    g_autofree char *text = json_dumps(summary, JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (!text)
        return NULL;
    Kept *kept = g_rc_box_alloc0(sizeof *kept + strlen(text) + 1);
    memcpy(kept->text, text, strlen(text));
    if (!entry_is_active(entry) && time(NULL) - folder->st_ctime > SETTLED_S)
        kept->folder = *folder;
    return kept;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
    return now->st_ino == before->st_ino && memcmp(&now->st_ctim, &before->st_ctim, sizeof now->st_ctim) == 0;
}

char *listing_text(Listing *listing)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&listing->lock);
    g_autoptr(GHashTable) before = listing->kept;
    listing->kept = kept_new();
    GString *text = g_string_new("{\"tasks\":[");
    g_autoptr(GPtrArray) ids = shelf_ids(listing->shelf);
    POINTERS_FOR_EACH(const char, id, ids) {
        g_autofree char *path = shelf_find(listing->shelf, id, NULL);
        struct stat folder;
        if (!path || lstat(path, &folder) != 0)
            continue;
        Kept *old = g_hash_table_lookup(before, id);
        Kept *kept = old && is_unchanged(&folder, &old->folder) ? g_rc_box_acquire(old)
                                                                : summarise_anew(listing->shelf, id, &folder);
        if (!kept)
            continue;
        g_string_append_printf(text, "%s%s", g_hash_table_size(listing->kept) ? "," : "", kept->text);
        g_hash_table_insert(listing->kept, g_strdup(id), kept);
    }
    return g_string_free(g_string_append(text, "]}"), false);
}
