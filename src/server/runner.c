#include "server/runner.h"

#include "base/files.h"
#include "base/parse.h"
#include "report/format.h"
#include "server/child.h"
#include "server/order.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>

#define JOURNAL_NAME "sonde-serve.log"
#define ROOM_MIN_BYTES MIB
// For a cancelled task to clear up after itself.
enum { GRACE_S = 5 };

struct Runner {
    const char *shelf;
    Limits limits;
    int journal;
    GMutex lock;
    GHashTable *active; // the ids of the server's tasks that are scheduled or running
};

Runner *runner_new(const char *shelf, Limits limits, GError **error)
{
    g_autofree char *path = g_build_filename(shelf, JOURNAL_NAME, NULL);
    auto_close int journal = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (journal < 0) {
        fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    if (flock(journal, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        fail(error, "another 'sonde serve' keeps its tasks in %s", shelf);
        return NULL;
    }
    Runner *runner = g_new(Runner, 1);
    *runner = (Runner){ shelf, limits, take_descriptor(&journal),
                        .active = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_mutex_init(&runner->lock);
    shelf_sweep(shelf);
    g_autoptr(GPtrArray) ids = shelf_ids(shelf);
    POINTERS_FOR_EACH(const char, id, ids) {
        g_autofree char *folder = shelf_find(shelf, id, NULL);
        if (folder && entry_may_need_tending(folder))
            g_hash_table_add(runner->active, g_strdup(id));
    }
    return runner;
}

void runner_free(Runner *runner)
{
    close_descriptor(&runner->journal);
    g_hash_table_unref(runner->active);
    g_mutex_clear(&runner->lock);
    g_free(runner);
}

uint64_t runner_room(const Runner *runner, GError **error)
{
    uint64_t free_bytes = shelf_free_bytes(runner->shelf);
    uint64_t spare_bytes = free_bytes - MIN(free_bytes, runner->limits.floor_bytes);
    if (spare_bytes >= ROOM_MIN_BYTES)
        return MIN(spare_bytes, runner->limits.max_bytes);
    g_autofree char *left = format_cell(UNIT_BYTES, cell_count(free_bytes)),
                    *kept = format_cell(UNIT_BYTES, cell_count(runner->limits.floor_bytes));
    return refuse(error, STATUS_NO_ROOM,
                  "the disk has %s free, and the server keeps %s free: delete some tasks", left, kept);
}

static uint64_t asked_size(const Runner *runner, const json_t *order)
{
    const json_t *size = json_object_get(json_object_get(order, "options"), "max-size");
    uint64_t asked_bytes = size ? (uint64_t)json_number_value(size) : runner->limits.max_bytes;
    if (json_is_string(size))
        parse_size(json_string_value(size), &asked_bytes);
    return asked_bytes;
}

bool runner_limit_size(const Runner *runner, const json_t *order, GPtrArray *words, GError **error)
{
    uint64_t asked_bytes = asked_size(runner, order);
    g_autofree char *limit = format_cell(UNIT_BYTES, cell_count(runner->limits.max_bytes));
    if (asked_bytes > runner->limits.max_bytes)
        return fail_usage(error, "--max-size must be at most %s on this server", limit);
    // So that the floor holds without the server too.
    uint64_t room_bytes = runner_room(runner, error);
    g_ptr_array_add(words, g_strdup_printf("--max-size=%" G_GUINT64_FORMAT, MIN(asked_bytes, room_bytes)));
    return room_bytes;
}

static bool write_journal(const Runner *runner, const Entry *entry, const GPtrArray *extra, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format_iso8601(now),
                    *command_line = order_command_line(entry_order(entry), extra, NULL);
    g_autoptr(json_t) line =
        json_pack("{ss ss sO? so}", "time", time, "task", entry->id, "client",
                  json_object_get(entry->ticket, "client"), "command_line", document_text(command_line));
    g_autofree char *bare = json_dumps(line, 0), *text = g_strconcat(bare, "\n", NULL);
    return write_all(runner->journal, text, strlen(text)) || fail_errno(error, "cannot write " JOURNAL_NAME);
}

static char *schedule(Runner *runner, const json_t *order, const char *client, const char *after,
                      GError **error)
{
    double due_s = MAX(order_number(order, "start_at"), wall_time_s());
    g_autoptr(GDateTime) due = g_date_time_new_from_unix_local((gint64)due_s);
    g_autofree char *time = g_date_time_format(due, "%Y%m%d-%H%M%S"),
                    *usual_name = g_strconcat(document_string(order, "analysis"), "-", time, NULL);
    g_autoptr(Scratch) scratch = shelf_scratch(runner->shelf, error);
    const char *name = document_string(order, "name");
    char *id = scratch && entry_create(scratch, order, client, after, error)
                   ? shelf_place(runner->shelf, scratch, document_string(order, "project"),
                                 name && *name ? name : usual_name, true, error)
                   : NULL;
    if (id)
        g_hash_table_add(runner->active, g_strdup(id));
    return id;
}

static bool launch(Runner *runner, Entry *entry, GError **error)
{
    const json_t *order = entry_order(entry);
    // Until it has a process, it would look like one that has died.
    auto_close int hold = folder_hold(entry->path);
    if (!entry_mark(entry, "started_at", json_real(wall_time_s()), error))
        return false;
    g_autoptr(json_t) next = order_next(order, wall_time_s());
    g_autofree char *next_id =
        next ? schedule(runner, next, document_string(entry->ticket, "client"), entry->id, error) : NULL;
    g_autoptr(GPtrArray) extra = words_new("--output", entry->path, "--no-report", "--log-level=2", NULL);
    g_autoptr(GPtrArray) words = (next_id || !next) && runner_limit_size(runner, order, extra, error)
                                     ? order_words(order, extra, error)
                                     : NULL;
    return words && write_journal(runner, entry, extra, error) &&
           child_detach(words, document_string(order, "directory"), entry->log, error);
}

// The runs of a repeated task do not overlap.
static void start_if_due(Runner *runner, Entry *entry)
{
    if (order_number(entry_order(entry), "start_at") > wall_time_s())
        return;
    const char *after = document_string(entry->ticket, "after");
    g_autoptr(Entry) earlier = after ? entry_open(runner->shelf, after, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    if (!(earlier && earlier->pid) && !launch(runner, entry, &error))
        entry_mark(entry, "failure", document_text(error->message), NULL);
}

// Collection alone ends, and the command goes on. But each rank of a job has a size limit to itself, and only
// the launcher reaches them, so a job is stopped.
static void keep_to_limits(const Runner *runner, Entry *entry)
{
    bool is_job = entry_is_job(entry);
    bool is_full = is_job && entry->contents.bytes > asked_size(runner, entry_order(entry));
    if (!is_full && shelf_free_bytes(runner->shelf) >= runner->limits.floor_bytes)
        return;
    entry_mark(entry, "stopped_by", json_string(is_full ? "size limit" : "low disk"), NULL);
    kill(is_job ? -entry->pid : entry->pid, SIGINT);
}

// Whether it is still to be watched.
static bool tend(Runner *runner, const char *id)
{
    g_autoptr(Entry) entry = entry_open(runner->shelf, id, NULL);
    if (!entry)
        return false;
    double cancelled_s = order_number(entry->ticket, "cancelled_at");
    if (entry->state == STATE_SCHEDULED)
        start_if_due(runner, entry);
    if (entry->state == STATE_CANCELLED)
        entry_discard_recording(entry);
    if (!entry->pid)
        return entry->state == STATE_SCHEDULED;

    child_log_trim(entry->log);
    if (cancelled_s && wall_time_s() > cancelled_s + GRACE_S)
        kill(-entry->pid, SIGKILL);
    if (entry->session && !entry->session->end_cause && !json_object_get(entry->ticket, "stopped_by"))
        keep_to_limits(runner, entry);
    return true;
}

void runner_tick(Runner *runner)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    g_autofree const char **ids = (const char **)g_hash_table_get_keys_as_array(runner->active, NULL);
    g_auto(GStrv) copies = g_strdupv((char **)ids);
    for (char **id = copies; *id; id++)
        if (!tend(runner, *id))
            g_hash_table_remove(runner->active, *id);
}

char *runner_submit(Runner *runner, const json_t *order, const char *client, GError **error)
{
    g_autoptr(GPtrArray) words = order_words(order, NULL, error);
    if (!words || !runner_limit_size(runner, order, words, error))
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    char *id = schedule(runner, order, client, NULL, error);
    if (id)
        tend(runner, id);
    return id;
}

static bool signal_task(const Entry *entry, int number, GError **error)
{
    if (!entry->pid)
        return refuse(error, STATUS_CONFLICT,
                      entry->state == STATE_RUNNING ? "%s was started from a command line: stop it there"
                                                    : "%s is not running",
                      entry->id);
    return kill(-entry->pid, number) == 0 || errno == ESRCH || fail_errno(error, "cannot stop %s", entry->id);
}

bool runner_stop(Runner *runner, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    g_autoptr(Entry) entry = entry_open(runner->shelf, id, error);
    return entry && signal_task(entry, SIGINT, error) &&
           (!entry_is_job(entry) || entry->session->end_cause ||
            entry_mark(entry, "stopped_by", json_string("stopped"), error));
}

bool runner_cancel(Runner *runner, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    g_autoptr(Entry) entry = entry_open(runner->shelf, id, error);
    return entry && (entry->state == STATE_SCHEDULED || signal_task(entry, SIGTERM, error)) &&
           entry_mark(entry, "cancelled_at", json_real(wall_time_s()), error);
}

static Entry *open_idle(const Runner *runner, const char *id, GError **error)
{
    g_autoptr(Entry) entry = entry_open(runner->shelf, id, error);
    return entry && (entry->state != STATE_RUNNING ||
                     refuse(error, STATUS_CONFLICT, "%s is running: stop or cancel it first", id))
               ? g_steal_pointer(&entry)
               : NULL;
}

static void remove_project_if_empty(const Entry *entry)
{
    g_autofree char *project = g_path_get_dirname(entry->path);
    if (!g_str_has_prefix(entry->id, NO_PROJECT "/"))
        rmdir(project);
}

bool runner_delete(Runner *runner, const char *id, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    g_autoptr(Entry) entry = open_idle(runner, id, error);
    if (!entry || !folder_remove(entry->path, error))
        return false;
    remove_project_if_empty(entry);
    return true;
}

// So that its later runs follow it.
static void rename_order(const Runner *runner, const char *id)
{
    g_autoptr(Entry) entry = entry_open(runner->shelf, id, NULL);
    g_auto(GStrv) names = g_strsplit(id, "/", 2);
    json_t *order = entry ? json_deep_copy(entry_order(entry)) : NULL;
    if (!order)
        return;
    json_object_update_new(order, json_pack("{ss ss}", "project", names[0], "name", names[1]));
    entry_mark(entry, "order", order, NULL);
}

char *runner_rename(Runner *runner, const char *id, const char *project, const char *name, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&runner->lock);
    g_autoptr(Entry) entry = open_idle(runner, id, error);
    g_auto(GStrv) old = g_strsplit(id, "/", 2);
    char *new_id = entry ? shelf_place(runner->shelf, entry->path, project ? project : old[0],
                                       name ? name : old[1], false, error)
                         : NULL;
    if (!new_id)
        return NULL;
    g_hash_table_add(runner->active, g_strdup(new_id));
    rename_order(runner, new_id);
    remove_project_if_empty(entry);
    return new_id;
}
