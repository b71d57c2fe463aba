#include "server/entry.h"

#include "base/draft.h"
#include "base/files.h"
#include "recording/folder.h"
#include "server/child.h"

#include <fcntl.h>
#include <sys/stat.h>

#define LOG_NAME SERVER_FILE_PREFIX ".log"

// One that somebody else wrote is not obeyed.
static json_t *read_ticket(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, TICKET_NAME, NULL);
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;
    bool is_ours = fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid();
    g_autoptr(GMappedFile) text = is_ours ? g_mapped_file_new_from_fd(fd, false, NULL) : NULL;
    return text ? json_loadb(g_mapped_file_get_contents(text), g_mapped_file_get_length(text), 0, NULL)
                : NULL;
}

static bool write_ticket(const char *folder, const json_t *ticket, GError **error)
{
    g_autofree char *path = g_build_filename(folder, TICKET_NAME, NULL);
    g_autoptr(Draft) draft = draft_new(path, 0666, error);
    if (draft)
        json_dumpf(ticket, draft->out, JSON_INDENT(1));
    return draft && draft_publish(draft, error);
}

static json_int_t inode_of(const char *path)
{
    struct stat folder;
    return lstat(path, &folder) == 0 ? (json_int_t)folder.st_ino : -1;
}

bool entry_may_need_tending(const char *path)
{
    g_autoptr(json_t) ticket = read_ticket(path);
    g_autofree char *log = g_build_filename(path, LOG_NAME, NULL);
    return ticket && (!json_object_get(ticket, "started_at") || json_object_get(ticket, "cancelled_at") ||
                      child_of_log(log));
}

static bool has_data(const Entry *entry)
{
    for (guint index = 0; entry->nodes && index < recording_part_count(entry->nodes); index++)
        if (recording_part(entry->nodes, index)->state != PART_MISSING)
            return true;
    return entry->session && !entry->nodes;
}

static State state_of(const Entry *entry, bool is_being_written)
{
    const json_t *ticket = entry->ticket;
    if (entry->pid || is_being_written)
        return STATE_RUNNING;
    if (json_object_get(ticket, "cancelled_at"))
        return STATE_CANCELLED;
    if (entry->session && has_data(entry))
        return entry->session->end_cause ? STATE_FINISHED : STATE_CUT_SHORT;
    // A copy of a folder, or one from an archive, does not run by itself.
    bool is_pending = !json_object_get(ticket, "started_at") && !json_object_get(ticket, "failure") &&
                      json_integer_value(json_object_get(ticket, "inode")) == inode_of(entry->path);
    return is_pending ? STATE_SCHEDULED : STATE_FAILED;
}

static void load_session(Entry *entry)
{
    g_autoptr(GError) error = NULL;
    if (entry->contents.has_link) {
        entry->damage = g_strdup("its folder holds a symbolic link, which the server does not follow");
    } else if (folder_holds_recording(entry->path)) {
        g_autofree char *file = session_find(entry->path, &error);
        entry->session = file ? session_load(file, &error) : NULL;
        if (entry->session && json_object_get(entry->session->parts, "nodes"))
            entry->nodes = recording_open(file, &error);
        entry->damage = error ? g_strdup(error->message) : NULL;
    }
}

Entry *entry_open(const char *shelf, const char *id, GError **error)
{
    g_autofree char *path = shelf_find(shelf, id, error);
    if (!path || (!shelf_is_task(path) && !refuse(error, STATUS_NOT_FOUND, "there is no task %s", id)))
        return NULL;
    Entry *entry = g_new(Entry, 1);
    *entry =
        (Entry){ g_strdup(id), g_strdup(path), g_build_filename(path, LOG_NAME, NULL), read_ticket(path) };
    // In the order in which a task takes them up, and before its files are read. Thus one that starts or ends
    // meanwhile is not taken for one that was killed.
    bool is_being_written = folder_is_held(path);
    entry->pid = child_of_log(entry->log);
    entry->contents = shelf_contents(path);
    load_session(entry);
    entry->state = state_of(entry, is_being_written);
    return entry;
}

void entry_free(Entry *entry)
{
    g_clear_pointer(&entry->session, session_free);
    g_clear_pointer(&entry->nodes, recording_free);
    json_decref(entry->ticket);
    g_free(entry->damage);
    g_free(entry->log);
    g_free(entry->path);
    g_free(entry->id);
    g_free(entry);
}

bool entry_has_result(const Entry *entry)
{
    return has_data(entry) && !json_object_get(entry->ticket, "cancelled_at");
}

char *entry_result(const Entry *entry, const char *node, GError **error)
{
    const Part *part = node && entry->nodes ? recording_find_part(entry->nodes, node) : NULL;
    if (!entry_has_result(entry)) {
        (void)refuse(error, STATUS_CONFLICT, "%s has no result%s%s", entry->id, entry->damage ? ": " : "",
                     entry->damage ? entry->damage : "");
        return NULL;
    }
    if (node && (!part || part->state == PART_MISSING)) {
        (void)refuse(error, STATUS_NOT_FOUND, "%s has no result from the node %s", entry->id, node);
        return NULL;
    }
    g_autofree char *name = node ? part_folder_name(PARTS_OF_NODES, node) : NULL;
    return g_build_filename(entry->path, name, NULL);
}

bool entry_create(const char *path, const json_t *order, const char *client, const char *after,
                  GError **error)
{
    g_autoptr(json_t) ticket = json_pack("{sO ss* sI ss*}", "order", order, "client", client, "inode",
                                         inode_of(path), "after", after);
    return write_ticket(path, ticket, error);
}

bool entry_mark(Entry *entry, const char *key, json_t *value, GError **error)
{
    json_object_set_new(entry->ticket, key, value);
    return write_ticket(entry->path, entry->ticket, error);
}

void entry_discard_recording(const Entry *entry)
{
    g_autoptr(GPtrArray) names = folder_names("%s", entry->path);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(entry->path, name, NULL);
        if (!g_str_has_prefix(name, SERVER_FILE_PREFIX))
            folder_remove(path, NULL);
    }
}
