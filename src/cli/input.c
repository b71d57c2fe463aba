#include "cli/input.h"

#include "cli/scratch.h"
#include "cli/share.h"
#include "cli/terminal.h"
#include "collect/import/import.h"
#include "collect/perf_stat/import.h"
#include "recording/folder.h"
#include "recording/package.h"
#include "tasks/hotspot.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 512 };

// One of perf's files, open.
typedef struct {
    const char *name;
    PerfFile *samples; // a perf.data,
    FILE *counts;      // or the output of perf stat
    const char *cpu_model;
} Foreign;

static void foreign_clear(Foreign *foreign)
{
    g_clear_pointer(&foreign->samples, perf_file_free);
    g_clear_pointer(&foreign->counts, fclose);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Foreign, foreign_clear)

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

// The first bytes of a file or pipe, which stay there to be read. 0 if there are none, or it is neither.
static size_t peek(int fd, char head[HEAD_BYTES])
{
    ssize_t size = pread(fd, head, HEAD_BYTES, 0);
    int copy[2];
    if (size < 0 && pipe2(copy, O_CLOEXEC) == 0) {
        size = tee(fd, copy[1], HEAD_BYTES, 0);
        close(copy[1]);
        size = size > 0 ? read(copy[0], head, HEAD_BYTES) : recv(fd, head, HEAD_BYTES, MSG_PEEK);
        close(copy[0]);
    }
    return (size_t)MAX(size, 0);
}

static bool holds_text(int fd)
{
    char head[HEAD_BYTES];
    size_t size = peek(fd, head);
    bool is_utf16 = size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
    return is_utf16 || (size && !memchr(head, '\0', size) && memcmp(head, "PERFILE2", MIN(size, 8)) != 0 &&
                        !g_strstr_len(head, (gssize)size, "\"sonde_format\""));
}

bool input_is_text(const char *path)
{
    bool may_be = g_file_test(path, G_FILE_TEST_IS_REGULAR) && !g_str_has_suffix(path, SESSION_SUFFIX);
    auto_close int fd = may_be ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return fd >= 0 && holds_text(fd);
}

// NULL if `path` is something else. With --kcore or --threads, perf makes a folder.
static char *find_foreign(const char *path)
{
    if (g_str_equal(path, "-") || is_stream(path) || perf_file_is_at(path) || input_is_text(path))
        return g_strdup(path);
    g_autofree char *within = g_build_filename(path, "data", NULL);
    return perf_file_is_at(within) ? g_steal_pointer(&within) : NULL;
}

static bool open_foreign(const char *path, Foreign *foreign, GError **error)
{
    bool is_standard = g_str_equal(path, "-");
    if (is_standard && isatty(STDIN_FILENO))
        return fail_usage(error,
                          "standard input is a terminal: pipe 'perf record -o -' into it, or name a file");
    foreign->name = is_standard ? "standard input" : path;
    int fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot read %s", foreign->name);
    // perf stat may print nothing until Ctrl-C has ended it.
    scratch_outlast_interrupt(lseek(fd, 0, SEEK_CUR) < 0);
    if (holds_text(fd) && !perf_file_is_at(path)) {
        foreign->counts = fdopen(fd, "r");
        return foreign->counts || fail_errno(error, "cannot read %s", foreign->name);
    }
    scratch_outlast_interrupt(false);
    foreign->samples = perf_file_open(fd, foreign->name, error);
    if (foreign->samples)
        scratch_outlast_interrupt(foreign->samples->is_stream);
    return foreign->samples;
}

static bool import(const Foreign *foreign, const ImportOptions *options, GError **error)
{
    return foreign->samples
               ? import_perf_file(foreign->samples, options, error)
               : import_perf_stat(foreign->counts, foreign->name, options, foreign->cpu_model, error);
}

static Recording *import_to_keep(const Foreign *file, ImportOptions options, const Args *args, GError **error)
{
    bool is_new;
    g_autofree char *asked = share_folder(args), *folder = folder_make(asked, options.task, &is_new, error);
    options.folder = folder;
    if (!folder)
        return NULL;
    if (!import(file, &options, error)) {
        folder_discard(folder, false, is_new);
        return NULL;
    }
    say(args, LEVEL_INFO, "kept as a recording in %s", folder);
    return recording_open(folder, error);
}

// An open recording needs its files' names no longer.
static Recording *import_for_now(const Foreign *file, ImportOptions options, GError **error)
{
    const char *folder = options.folder = scratch_make(error);
    if (!folder)
        return NULL;
    Recording *recording = import(file, &options, error) ? recording_open(folder, error) : NULL;
    scratch_remove();
    if (recording)
        g_clear_pointer(&recording->folder, g_free);
    return recording;
}

// --output may name a package instead, which is written from the open recording.
static bool is_to_be_kept(const Args *args)
{
    g_autofree char *folder = share_folder(args);
    return folder && args_is(args, "output", folder);
}

static const char *given(const Args *args, const char *name)
{
    return args_given(args, name) ? args_text(args, name) : NULL;
}

static Recording *open_own(const char *path, const Args *args, GError **error)
{
    g_autoptr(Recording) packed = recording_open(path, error);
    if (!packed || packed->folder || !is_to_be_kept(args) || share_wants_package(args))
        return g_steal_pointer(&packed);
    bool is_new;
    g_autofree char *folder = folder_make(args_text(args, "output"), "package", &is_new, error);
    if (!folder)
        return NULL;
    if (!package_unpack(packed, folder, error)) {
        folder_discard(folder, false, is_new);
        return NULL;
    }
    say(args, LEVEL_INFO, "unpacked in %s", folder);
    return recording_open(folder, error);
}

Recording *input_open(const char *path, const Args *args, GError **error)
{
    // An import can take long, and a pipe can be read only once.
    if (given(args, "task") && !task_find(given(args, "task"))) {
        fail_usage(error, "there is no task '%s'; 'sonde help' lists them", given(args, "task"));
        return NULL;
    }
    g_autofree char *foreign_path = find_foreign(path);
    if (!foreign_path)
        return open_own(path, args, error);
    g_auto(Foreign) file = { .cpu_model = given(args, "cpu-model") };
    if (!open_foreign(foreign_path, &file, error))
        return NULL;
    ImportOptions options = { .task = given(args, "task"), .source_folder = given(args, "src-dir") };
    if (!options.task)
        options.task = file.samples ? hotspot_task.name : "counters";
    Recording *recording = is_to_be_kept(args) ? import_to_keep(&file, options, args, error)
                                               : import_for_now(&file, options, error);
    scratch_outlast_interrupt(false);
    return recording;
}

const Task *input_task(Recording *recording, const Args *args, GError **error)
{
    const char *own = recording->session->task, *asked = given(args, "task");
    const Task *task = task_find(asked ? asked : own);
    if (!task)
        fail(error, "the recording is of the task '%s', which this Sonde lacks: use a newer one", own);
    else if (asked && !task_is_held(task, recording))
        fail_usage(error, "the recording is of the task %s, and not of %s", own, asked);
    else
        return task;
    return NULL;
}
