#include "recording/store.h"

#include "base/files.h"
#include "base/text.h"
#include "recording/layout.h"

#include <fcntl.h>

// Of the text of kept sessions, which take twice that in memory: enough for 4,096 ranks.
#define KEPT_BYTES_MAX (4 * MIB)

typedef struct {
    const TarMember *session, *data;
    bool has_several;
} PackedFolder;

struct Store {
    char *path;   // the session file, or the package
    char *folder; // the recording's; in a package, with its last slash
    int fd;       // the package, or -1
    GArray *members;
    GHashTable *packed; // a folder's path, with its last slash, to PackedFolder
    GHashTable *kept;   // a part's name to its Session
    size_t kept_bytes;
};

void stored_clear(Stored *stored)
{
    g_clear_pointer(&stored->session, session_free);
    close_descriptor(&stored->data.fd);
    g_clear_pointer(&stored->path, g_free);
    g_clear_pointer(&stored->folder, g_free);
}

// macOS keeps a file's attributes in a member whose name is the file's after "._".
static bool is_session(const char *name)
{
    return g_str_has_suffix(name, SESSION_SUFFIX) && !g_str_has_prefix(name, "._");
}

// Of two members with one path, the later is the newer.
static void index_member(Store *store, const TarMember *member)
{
    const char *name = text_basename(member->path);
    if (!is_session(name) && !g_str_equal(name, DATA_FILE_NAME))
        return;
    g_autofree char *path = g_strndup(member->path, (size_t)(name - member->path));
    PackedFolder *folder = g_hash_table_lookup(store->packed, path);
    if (!folder)
        g_hash_table_insert(store->packed, g_strdup(path), folder = g_new0(PackedFolder, 1));
    if (!is_session(name)) {
        folder->data = member;
        return;
    }
    folder->has_several |= folder->session && !g_str_equal(folder->session->path, member->path);
    folder->session = member;
    if (!store->folder || strlen(path) < strlen(store->folder)) {
        g_free(store->folder);
        store->folder = g_steal_pointer(&path);
    }
}

static bool fail_several(const Store *store, GError **error)
{
    return fail(error, "%s holds several recordings: unpack it, and name one of them", store->path);
}

static bool open_package(Store *store, const char *path, GError **error)
{
    store->path = g_strdup(path);
    store->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (!(store->members = tar_list(store->fd, path, error)))
        return false;
    store->packed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ARRAY_FOR_EACH(const TarMember, member, store->members)
        index_member(store, member);
    return store->folder ||
           fail(error, "%s is not a recording made by Sonde: it holds no " SESSION_SUFFIX " file", path);
}

static bool open_folder(Store *store, const char *path, GError **error)
{
    store->path = g_file_test(path, G_FILE_TEST_IS_DIR) ? session_find(path, error) : g_strdup(path);
    store->folder = store->path ? g_path_get_dirname(store->path) : NULL;
    return store->path;
}

Store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store = g_rc_box_new0(Store);
    store->fd = -1;
    store->kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)session_free);
    return (tar_is_archive(path) ? open_package : open_folder)(store, path, error) ? g_steal_pointer(&store)
                                                                                   : NULL;
}

Store *store_ref(Store *store)
{
    return g_rc_box_acquire(store);
}

static void store_clear(void *pointer)
{
    Store *store = pointer;
    g_hash_table_unref(store->kept);
    g_clear_pointer(&store->packed, g_hash_table_unref);
    g_clear_pointer(&store->members, g_array_unref);
    close_descriptor(&store->fd);
    g_free(store->folder);
    g_free(store->path);
}

void store_unref(Store *store)
{
    g_rc_box_release_full(store, store_clear);
}

const char *store_package_path(const Store *store)
{
    return store->packed ? store->path : NULL;
}

static bool read_from_folder(const Store *store, const char *part, Stored *stored, GError **error)
{
    stored->folder = g_build_filename(store->folder, part, NULL);
    stored->path = g_build_filename(stored->folder, DATA_FILE_NAME, NULL);
    if (!stored->session) {
        g_autofree char *session_path = part ? session_find(stored->folder, error) : g_strdup(store->path);
        if (!session_path || !(stored->session = session_load(session_path, error)))
            return false;
    }
    if (stored->session->parts)
        return true;
    stored->data = (FileSpan){ open(stored->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), 0, UINT64_MAX };
    return stored->data.fd >= 0 || fail_errno(error, "cannot read %s", stored->path);
}

// Beside a recording, a package may hold only its parts.
static bool holds_others(const Store *store, bool has_parts)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, store->packed);
    for (void *path, *folder; g_hash_table_iter_next(&iterator, &path, &folder);)
        if (((PackedFolder *)folder)->session && !g_str_equal(path, store->folder) &&
            !(has_parts && g_str_has_prefix(path, store->folder)))
            return true;
    return false;
}

static bool read_from_package(const Store *store, const char *part, Stored *stored, GError **error)
{
    stored->path = part ? g_strdup_printf("%s in %s", part, store->path) : g_strdup(store->path);
    g_autofree char *path = g_strconcat(store->folder, part, "/", NULL);
    const PackedFolder *folder = g_hash_table_lookup(store->packed, path);
    if (!folder || !folder->session)
        return fail(error, "%s has no " SESSION_SUFFIX " file", stored->path);
    if (folder->has_several)
        return fail_several(store, error);
    if (!stored->session) {
        FileSpan bytes = folder->session->bytes;
        size_t size = bytes.size <= SESSION_BYTES_MAX ? bytes.size : 0;
        g_autofree char *text = g_malloc0(size + 1);
        if (pread(store->fd, text, size, (off_t)bytes.offset) < 0)
            return fail_errno(error, "cannot read %s", store->path);
        stored->session = session_parse(text, stored->path, error);
    }
    if (!part && holds_others(store, stored->session && stored->session->parts)) {
        g_clear_error(error);
        return fail_several(store, error);
    }
    if (!stored->session || stored->session->parts)
        return stored->session;
    if (!folder->data)
        return fail(error, "%s lacks the file %s" DATA_FILE_NAME, store->path, path);
    stored->data = folder->data->bytes;
    stored->data.fd = fcntl(store->fd, F_DUPFD_CLOEXEC, 0);
    return stored->data.fd >= 0 || fail_errno(error, "cannot read %s", store->path);
}

bool store_read(Store *store, const char *part, Stored *stored, GError **error)
{
    g_autofree void *name = NULL;
    void *kept = NULL;
    if (part)
        g_hash_table_steal_extended(store->kept, part, &name, &kept);
    *stored = (Stored){ kept, .data.fd = -1 };
    return (store->packed ? read_from_package : read_from_folder)(store, part, stored, error) &&
           (!part || !stored->session->parts || fail(error, "%s is itself a recording of parts", part));
}

void store_put_back(Store *store, const char *part, Stored *stored)
{
    // One that has not ended may yet change.
    if (!stored->session->end_cause || store->kept_bytes + stored->session->text_bytes > KEPT_BYTES_MAX)
        return;
    store->kept_bytes += stored->session->text_bytes;
    g_hash_table_insert(store->kept, g_strdup(part), g_steal_pointer(&stored->session));
}

GPtrArray *store_names(const Store *store)
{
    if (!store->packed)
        return folder_names("%s", store->folder);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, store->packed);
    for (void *path; g_hash_table_iter_next(&iterator, &path, NULL);) {
        const char *within =
            g_str_has_prefix(path, store->folder) ? (char *)path + strlen(store->folder) : "";
        if (*within)
            g_ptr_array_add(names, g_strndup(within, strcspn(within, "/")));
    }
    return names;
}
