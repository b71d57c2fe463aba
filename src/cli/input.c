#include "cli/input.h"

#include "cli/scratch.h"
#include "cli/share.h"
#include "cli/terminal.h"
#include "collect/import/import.h"
#include "recording/folder.h"
#include "tasks/hotspot.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

// NULL if `path` is something else. With --kcore or --threads, perf makes a folder.
static char *find_perf_data(const char *path)
{
    if (g_str_equal(path, "-") || is_stream(path) || perf_file_is_at(path))
        return g_strdup(path);
    g_autofree char *within = g_build_filename(path, "data", NULL);
    return perf_file_is_at(within) ? g_steal_pointer(&within) : NULL;
}

static PerfFile *open_perf_data(const char *path, GError **error)
{
    bool is_standard = g_str_equal(path, "-");
    if (is_standard && isatty(STDIN_FILENO)) {
        fail_usage(error, "standard input is a terminal: pipe 'perf record -o -' into it, or name a file");
        return NULL;
    }
    const char *name = is_standard ? "standard input" : path;
    int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "cannot read %s", name);
    return fd < 0 ? NULL : perf_file_open(fd, name, error);
}

static Recording *import_to_keep(PerfFile *file, ImportOptions options, const Args *args, GError **error)
{
    bool is_new;
    g_autofree char *asked = share_folder(args), *folder = folder_make(asked, options.task, &is_new, error);
    options.folder = folder;
    if (!folder)
        return NULL;
    if (!import_perf_file(file, &options, error)) {
        folder_discard(folder, false, is_new);
        return NULL;
    }
    say(args, LEVEL_INFO, "kept as a recording in %s", folder);
    return recording_open(folder, error);
}

// An open recording needs its files' names no longer.
static Recording *import_for_now(PerfFile *file, ImportOptions options, GError **error)
{
    const char *folder = options.folder = scratch_make(error);
    if (!folder)
        return NULL;
    Recording *recording = import_perf_file(file, &options, error) ? recording_open(folder, error) : NULL;
    scratch_remove();
    if (recording)
        g_clear_pointer(&recording->folder, g_free);
    return recording;
}

// --output may name a package instead, which is written from the open recording.
static bool is_to_be_kept(const Args *args)
{
    g_autofree char *folder = args ? share_folder(args) : NULL;
    return folder && args_is(args, "output", folder);
}

Recording *input_open(const char *path, const Args *args, GError **error)
{
    g_autofree char *perf_path = find_perf_data(path);
    if (!perf_path)
        return recording_open(path, error);
    g_autoptr(PerfFile) file = open_perf_data(perf_path, error);
    if (!file)
        return NULL;
    ImportOptions options = {
        .task = args && args_given(args, "task") ? args_text(args, "task") : hotspot_task.name,
        .source_folder = args ? args_text(args, "src-dir") : NULL,
    };
    scratch_outlast_interrupt(file->is_stream);
    Recording *recording = is_to_be_kept(args) ? import_to_keep(file, options, args, error)
                                               : import_for_now(file, options, error);
    scratch_outlast_interrupt(false);
    return recording;
}
