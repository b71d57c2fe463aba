#include "recording/folder.h"

#include "base/files.h"
#include "recording/layout.h"
#include "recording/session.h"
#include "recording/tar.h"

#include <fcntl.h>
#include <fts.h>
#include <sys/file.h>
#include <sys/stat.h>

bool folder_holds_recording(const char *folder)
{
    g_autofree char *data = g_build_filename(folder, DATA_FILE_NAME, NULL);
    g_autofree char *session = session_find(folder, NULL);
    if (!session || g_file_test(data, G_FILE_TEST_EXISTS))
        return session;
    g_autoptr(Session) of_parts = session_load(session, NULL);
    return of_parts && of_parts->parts;
}

bool folder_is_empty(const char *folder)
{
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    POINTERS_FOR_EACH(const char, name, names)
        if (!g_str_has_prefix(name, SERVER_FILE_PREFIX) && !session_is_draft(name))
            return false;
    return true;
}

static char *make_within(const char *parent, const char *task, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    for (int number = 1;; number++) {
        g_autofree char *name = number == 1 ? g_strdup_printf("sonde-%s-%s", task, time)
                                            : g_strdup_printf("sonde-%s-%s-%d", task, time, number);
        g_autofree char *path = g_build_filename(parent ? parent : "", name, NULL);
        if (mkdir(path, 0700) == 0)
            return g_steal_pointer(&path);
        if (errno != EEXIST) {
            fail(error, "cannot make a folder for the recording in %s: %s. Name another with --output",
                 parent ? parent : "the current folder", g_strerror(errno));
            return NULL;
        }
    }
}

static bool make_with_parents(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL), *parent = g_path_get_dirname(absolute);
    return g_mkdir_with_parents(parent, 0777) == 0 && mkdir(folder, 0700) == 0;
}

bool folder_fail_taken(const char *folder, GError **error)
{
    return fail_usage(
        error, "%s holds an earlier recording, which is never overwritten: name another --output", folder);
}

char *folder_make(const char *asked, const char *task, bool *is_new, GError **error)
{
    *is_new = !asked || !g_file_test(asked, G_FILE_TEST_IS_DIR);
    if (!asked)
        return make_within(NULL, task, error);
    if (*is_new) {
        if (make_with_parents(asked))
            return g_strdup(asked);
        fail_errno(error, "cannot make the folder %s", asked);
        return NULL;
    }
    if (folder_holds_recording(asked)) {
        folder_fail_taken(asked, error);
        return NULL;
    }
    *is_new = !folder_is_empty(asked);
    return *is_new ? make_within(asked, task, error) : g_strdup(asked);
}

bool folder_make_shared(const char *folder, bool *is_new, GError **error)
{
    return (*is_new = make_with_parents(folder)) || errno == EEXIST ||
           fail_errno(error, "cannot make the folder %s", folder);
}

char *folder_session_path(const char *folder)
{
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL), *name = g_path_get_basename(absolute);
    return g_strdup_printf("%s/%s" SESSION_SUFFIX, folder, name);
}

// A probe's lock lasts for microseconds, unless its process is kept from the CPU.
int folder_hold(const char *folder)
{
    enum { TRIES = 2000, PAUSE_US = 1000 };
    auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; fd >= 0 && tries < TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return take_descriptor(&fd);
        if (errno != EWOULDBLOCK)
            break;
        g_usleep(PAUSE_US);
    }
    return -1;
}

bool folder_is_held(const char *folder)
{
    auto_close int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void folder_discard(const char *folder, bool has_files, bool remove_folder)
{
    g_autofree char *data = g_build_filename(folder, DATA_FILE_NAME, NULL);
    g_autofree char *session = session_find(folder, NULL);
    if (has_files && session) {
        unlink(data);
        unlink(session);
    }
    if (remove_folder)
        rmdir(folder);
}

bool folder_remove(const char *path, GError **error)
{
    FTS *walk = fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (!walk)
        return fail_errno(error, "cannot remove %s", path);
    bool is_gone = true;
    for (const FTSENT *file; (file = fts_read(walk));)
        if (file->fts_info != FTS_D && remove(file->fts_path) != 0 && errno != ENOENT && is_gone)
            is_gone = fail_errno(error, "cannot remove %s", file->fts_path);
    fts_close(walk);
    return is_gone;
}

bool folder_owns_file(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    bool has_own_name = g_str_equal(name, DATA_FILE_NAME) || g_str_has_suffix(name, SESSION_SUFFIX);
    return (has_own_name && folder_holds_recording(folder)) || tar_is_archive(path);
}
