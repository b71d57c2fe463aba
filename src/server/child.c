#include "server/child.h"

#include "collect/signals.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TAIL_BYTES (16 * KIB)
#define LOG_KEPT_BYTES (4 * MIB)

GPtrArray *words_new(const char *first, ...)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    va_list rest;
    va_start(rest, first);
    for (const char *word = first; word; word = va_arg(rest, const char *))
        g_ptr_array_add(words, g_strdup(word));
    va_end(rest);
    return words;
}

// By its path, the child shows as "sonde" in lists of processes. After an upgrade the path is another's.
static GStrv command_of(const GPtrArray *words)
{
    static const char self[] = "/proc/self/exe";
    g_autofree char *path = g_file_read_link(self, NULL);
    GStrv command = g_new0(char *, words->len + 2);
    command[0] = g_strdup(path && access(path, X_OK) == 0 ? path : self);
    for (guint i = 0; i < words->len; i++)
        command[i + 1] = g_strdup(words->pdata[i]);
    return command;
}

static void reset_signals(G_GNUC_UNUSED void *context)
{
    signals_reset();
}

static bool fail_as_child(int status, int errors, GError **error)
{
    g_autofree char *said = child_log_tail(errors), *words = said ? child_last_words(said) : NULL;
    if (WIFSIGNALED(status))
        return fail(error, "Sonde was killed by a signal: %s", g_strsignal(WTERMSIG(status)));
    return refuse(error, WEXITSTATUS(status) == 2 ? STATUS_BAD_REQUEST : STATUS_UNPROCESSABLE, "%s",
                  words ? words : "Sonde failed, and did not say why");
}

int child_run(const GPtrArray *words, int input, GError **error)
{
    auto_close int output = memfd_create("output", MFD_CLOEXEC);
    auto_close int errors = memfd_create("errors", MFD_CLOEXEC);
    if (output < 0 || errors < 0) {
        fail_errno(error, "cannot make a file in memory");
        return -1;
    }
    g_auto(GStrv) command = command_of(words);
    GPid pid;
    if (!g_spawn_async_with_fds(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, reset_signals, NULL, &pid,
                                input, output, errors, error))
        return -1;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status == 0 || fail_as_child(status, errors, error) ? take_descriptor(&output) : -1;
}

// Such a lock names its process, lasts through exec, and is not passed on to the workload. Closing any
// descriptor of the file would drop it, so it is taken last.
static void enter_own_session(void *log)
{
    signals_reset();
    setsid();
    int fd = open(log, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW, 0600);
    if (fd < 0 || dup2(fd, STDOUT_FILENO) < 0 || dup2(fd, STDERR_FILENO) < 0 || close(fd) != 0 ||
        fcntl(STDERR_FILENO, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) != 0)
        _exit(1);
}

bool child_detach(const GPtrArray *words, const char *directory, const char *log, GError **error)
{
    g_auto(GStrv) command = command_of(words);
    return g_spawn_async(directory, command, NULL, G_SPAWN_DEFAULT, enter_own_session, (void *)log, NULL,
                         error);
}

pid_t child_of_log(const char *log)
{
    auto_close int fd = open(log, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct flock lock = { .l_type = F_WRLCK };
    return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? MAX(lock.l_pid, 0) : 0;
}

char *child_log_tail(int log)
{
    char bytes[TAIL_BYTES];
    off_t end = lseek(log, 0, SEEK_END);
    ssize_t size = pread(log, bytes, sizeof bytes, MAX(end - (off_t)sizeof bytes, 0));
    return size < 0 ? NULL : g_utf8_make_valid(bytes, size);
}

char *child_last_words(const char *text)
{
    static const char name[] = "sonde: ";
    const char *words = NULL;
    for (const char *line = text; line; line = strchr(line, '\n') ? strchr(line, '\n') + 1 : NULL)
        if (g_str_has_prefix(line, name))
            words = line + strlen(name);
    return words ? g_strndup(words, strcspn(words, "\n")) : NULL;
}

void child_log_trim(const char *log)
{
    auto_close int fd = open(log, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat file;
    if (fd >= 0 && fstat(fd, &file) == 0 && (uint64_t)file.st_size > LOG_KEPT_BYTES)
        fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, file.st_size - (off_t)LOG_KEPT_BYTES);
}
