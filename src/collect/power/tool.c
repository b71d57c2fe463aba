#include "collect/power/tool.h"

#include "base/files.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define OUTPUT_BYTES_MAX (16 * MIB)

enum { PASSED_FD = 3 };

// In a session of its own, it is not hit by Ctrl-C, and cannot ask the terminal for a password.
static pid_t spawn(ToolRun run, int input, int output)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    if (run.keeps_messages)
        posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    else
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    if (run.passed_fd)
        posix_spawn_file_actions_adddup2(&files, run.passed_fd, PASSED_FD);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    pid_t pid;
    int failure =
        posix_spawnp(&pid, run.words[0], &files, &attributes, (char *const *)run.words, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure == ENOENT ? TOOL_MISSING : failure ? TOOL_FAILED : pid;
}

// 0 once the output has ended.
static int read_output(ToolRun run, int fd, GString *output)
{
    uint64_t deadline_ns = monotonic_ns() + run.patience_ns;
    while (output->len < OUTPUT_BYTES_MAX) {
        struct pollfd events[] = { { fd, POLLIN }, { run.stop_fd, POLLIN } };
        int left_ms = (int)((deadline_ns - MIN(deadline_ns, monotonic_ns())) / NS_PER_MS);
        if (TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), left_ms)) <= 0)
            return TOOL_OVERDUE;
        if (events[1].revents)
            return TOOL_STOPPED;
        char bytes[16 * KIB];
        ssize_t size = read(fd, bytes, sizeof bytes);
        if (size <= 0)
            return 0;
        g_string_append_len(output, bytes, size);
    }
    return TOOL_FAILED;
}

int tool_run(ToolRun run, GString *output)
{
    int ends[2];
    auto_close int input = memfd_create("input", MFD_CLOEXEC);
    if (input < 0 || !write_all(input, run.input, strlen(run.input)) || lseek(input, 0, SEEK_SET) != 0 ||
        pipe2(ends, O_CLOEXEC) != 0)
        return TOOL_FAILED;
    auto_close int ours = ends[0];
    pid_t pid = spawn(run, input, ends[1]);
    close(ends[1]);
    if (pid < 0)
        return pid;
    int outcome = read_output(run, ours, output), status;
    if (outcome)
        kill(pid, SIGKILL);
    bool has_exited = TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && WIFEXITED(status);
    return outcome ? outcome : has_exited ? WEXITSTATUS(status) : TOOL_FAILED;
}
