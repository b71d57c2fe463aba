#include "server/shelf.h"

#include "base/files.h"
#include "base/parse.h"
#include "recording/parts.h"

#include <fts.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define SCRATCH_PREFIX ".sonde-scratch-"
enum { NAME_BYTES_MAX = 200 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

// Many systems give each user a group of the same number, and let it write.
static bool is_guarded(const struct stat *folder)
{
    uint64_t sudoer = 0;
    const char *sudo = geteuid() == 0 ? g_getenv("SUDO_UID") : NULL;
    bool is_ours = folder->st_uid == geteuid() || folder->st_uid == 0 ||
                   (sudo && parse_integer(sudo, &sudoer) && folder->st_uid == sudoer);
    return S_ISDIR(folder->st_mode) && is_ours && !(folder->st_mode & S_IWOTH) &&
           (!(folder->st_mode & S_IWGRP) || folder->st_gid == folder->st_uid);
}

static bool is_guarded_folder(const char *path)
{
    struct stat folder;
    return lstat(path, &folder) == 0 && is_guarded(&folder);
}

char *shelf_open(const char *folder, GError **error)
{
    g_autofree char *shelf = g_mkdir_with_parents(folder, 0700) == 0 ? realpath(folder, NULL) : NULL;
    if (!shelf || access(shelf, R_OK | W_OK | X_OK) != 0)
        fail(error, "cannot keep tasks in %s: %s. Name another --data", folder, g_strerror(errno));
    else if (!is_guarded_folder(shelf))
        fail(error, "other users can write to %s, and so could have commands run: name another --data",
             shelf);
    else
        return g_steal_pointer(&shelf);
    return NULL;
}

static bool is_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '/' || g_ascii_iscntrl(*at))
            return false;
    return *name && *name != '.' && *name != '-' && strlen(name) <= NAME_BYTES_MAX &&
           g_utf8_validate(name, -1, NULL);
}

bool shelf_is_task(const char *path)
{
    g_autofree char *ticket = g_build_filename(path, TICKET_NAME, NULL);
    struct stat file;
    return (lstat(ticket, &file) == 0 && S_ISREG(file.st_mode)) || folder_holds_recording(path);
}

static void add_ids(const char *folder, const char *project, GPtrArray *ids)
{
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!is_name(name))
            continue;
        if (project || shelf_is_task(path))
            g_ptr_array_add(ids, g_strconcat(project ? project : NO_PROJECT, "/", name, NULL));
        else if (is_guarded_folder(path))
            add_ids(path, name, ids);
    }
}

GPtrArray *shelf_ids(const char *shelf)
{
    GPtrArray *ids = g_ptr_array_new_with_free_func(g_free);
    add_ids(shelf, NULL, ids);
    return ids;
}

char *shelf_find(const char *shelf, const char *id, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(id, "/", 2);
    bool is_id = g_strv_length(parts) == 2 && is_name(parts[1]);
    bool is_loose = is_id && g_str_equal(parts[0], NO_PROJECT);
    g_autofree char *project = is_id && is_name(parts[0]) ? g_build_filename(shelf, parts[0], NULL) : NULL;
    bool is_part = project && part_folder_is_named(parts[1]) && shelf_is_task(project);
    g_autofree char *path = is_loose || (project && !is_part && is_guarded_folder(project))
                                ? g_build_filename(is_loose ? shelf : project, parts[1], NULL)
                                : NULL;
    struct stat folder;
    if (path && lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode))
        return g_steal_pointer(&path);
    (void)refuse(error, STATUS_NOT_FOUND, "there is no task %s", id);
    return NULL;
}

static bool check_name(const char *name, GError **error)
{
    return is_name(name) ||
           fail_usage(
               error,
               "'%s' cannot be a name: it takes 1 to %d bytes, no slash, and no '.' or '-' at its start",
               name, NAME_BYTES_MAX);
}

static char *make_project(const char *shelf, const char *project, GError **error)
{
    g_autofree char *path = g_build_filename(shelf, project, NULL);
    if (mkdir(path, 0700) != 0 && errno != EEXIST)
        fail_errno(error, "cannot make the folder %s", path);
    else if (!is_guarded_folder(path))
        fail_usage(error, "%s is no folder, or other users can write to it", path);
    else if (shelf_is_task(path))
        fail_usage(error, "'%s' is the name of a task, and so cannot be that of a project", project);
    else
        return g_steal_pointer(&path);
    return NULL;
}

char *shelf_place(const char *shelf, const char *path, const char *project, const char *name, bool may_number,
                  GError **error)
{
    bool is_loose = !project || !*project || g_str_equal(project, NO_PROJECT);
    if (!check_name(name, error) || (!is_loose && !check_name(project, error)))
        return NULL;
    g_autofree char *folder = is_loose ? g_strdup(shelf) : make_project(shelf, project, error);
    for (int number = 1; folder; number++) {
        g_autofree char *tried = number == 1 ? g_strdup(name) : g_strdup_printf("%s-%d", name, number);
        g_autofree char *target = g_build_filename(folder, tried, NULL);
        if (!check_name(tried, error))
            break;
        // An empty folder claims the name, and rename() may replace that. NFS has no RENAME_NOREPLACE.
        if (g_str_equal(path, target) || (mkdir(target, 0700) == 0 && rename(path, target) == 0))
            return g_strconcat(is_loose ? NO_PROJECT : project, "/", tried, NULL);
        if (errno != EEXIST) {
            fail_errno(error, "cannot make %s", target);
            break;
        }
        if (!may_number && !refuse(error, STATUS_CONFLICT, "the name '%s' is taken", name))
            break;
    }
    return NULL;
}

Scratch *shelf_scratch(const char *shelf, GError **error)
{
    g_autofree char *path = g_build_filename(shelf, SCRATCH_PREFIX "XXXXXX", NULL);
    return g_mkdtemp(path) || fail_errno(error, "cannot write to %s", shelf) ? g_steal_pointer(&path) : NULL;
}

void scratch_free(Scratch *scratch)
{
    folder_remove(scratch, NULL);
    g_free(scratch);
}

void shelf_sweep(const char *shelf)
{
    g_autoptr(GPtrArray) names = folder_names("%s", shelf);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *path = g_build_filename(shelf, name, NULL);
        if (g_str_has_prefix(name, SCRATCH_PREFIX))
            folder_remove(path, NULL);
    }
}

Contents shelf_contents(const char *path)
{
    Contents contents = { 0 };
    g_autoptr(FTS) walk =
        fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        contents.has_link |= file->fts_info == FTS_SL;
        if (file->fts_info != FTS_F)
            continue;
        const struct stat *status = file->fts_statp;
        contents.bytes += MIN((uint64_t)status->st_size, (uint64_t)status->st_blocks * 512);
        uint64_t changed_ns = ns_of_timespec(status->st_ctim);
        contents.changed_ns = MAX(contents.changed_ns, changed_ns);
    }
    return contents;
}

uint64_t shelf_free_bytes(const char *shelf)
{
    struct statvfs disk;
    return statvfs(shelf, &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize : UINT64_MAX;
}
