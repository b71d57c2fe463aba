#include "collect/workload.h"

#include "collect/affinity.h"
#include "inject/preload.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { STATUS_NEVER_RAN = 125 };

// Moving a process to a cgroup stalls every fork on the machine for an RCU grace period. Since Linux 5.7 it
// can be born there. The numbers are those of <linux/sched.h>, whose older versions lack them.
static pid_t fork_into_cgroup(int cgroup_fd)
{
    enum { SYSCALL_CLONE3 = 435, FLAGS = 0, EXIT_SIGNAL = 4, CGROUP = 10 };
    uint64_t arguments[] = {
        [FLAGS] = UINT64_C(1) << 33, [EXIT_SIGNAL] = SIGCHLD, [CGROUP] = (uint64_t)cgroup_fd
    };
    return (pid_t)syscall(SYSCALL_CLONE3, arguments, sizeof arguments);
}

static _Noreturn void run_when_released(char **command, int gate)
{
    char library[PRELOAD_PATH_BYTES];
    if (TEMP_FAILURE_RETRY(recv(gate, library, sizeof library, MSG_WAITALL)) == sizeof library) {
        char **environment = environ;
        if (*library)
            environment = preload_environment(library, environ, g_alloca(preload_environment_bytes(environ)));
        execvpe(command[0], command, environment);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(STATUS_NEVER_RAN);
}

Workload *workload_fork(char **command, int cgroup_fd, bool *is_in_cgroup, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot start %s", command[0]);
        return NULL;
    }
    auto_close int ours = ends[0];
    auto_close int theirs = ends[1];
    pid_t pid = cgroup_fd < 0 ? -1 : fork_into_cgroup(cgroup_fd);
    *is_in_cgroup = pid >= 0;
    if (pid < 0)
        pid = fork();
    if (pid == 0) {
        close(ours);
        run_when_released(command, theirs);
    }
    if (pid < 0) {
        fail_errno(error, "cannot start %s", command[0]);
        return NULL;
    }

    // Were it ignored, the exit status would be thrown away.
    signal(SIGCHLD, SIG_DFL);
    Workload *workload = g_new(Workload, 1);
    *workload = (Workload){ pid, command[0], take_descriptor(&ours), .status = -1 };
    return workload;
}

void workload_free(Workload *workload)
{
    bool is_ending = workload->gate >= 0 || workload->status >= 0;
    close_descriptor(&workload->gate);
    if (is_ending)
        waitpid(workload->pid, NULL, 0);
    g_free(workload);
}

bool workload_bind(Workload *workload, const GArray *cpus, GError **error)
{
    return affinity_set(workload->pid, cpus) ||
           fail_errno(error, "cannot bind %s to those CPUs", workload->program);
}

bool workload_release(Workload *workload, const char *library, GError **error)
{
    int cause;
    char path[PRELOAD_PATH_BYTES] = "";
    g_strlcpy(path, library ? library : "", sizeof path);
    send(workload->gate, path, sizeof path, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(workload->gate, &cause, sizeof cause)) != sizeof cause) {
        close_descriptor(&workload->gate);
        return true;
    }

    const char *program = workload->program;
    bool is_missing = cause == ENOENT || cause == ENOTDIR;
    const char *reason = g_strerror(cause);
    if (is_missing && !strchr(program, '/'))
        reason = access(program, X_OK) == 0 ? "not found in PATH; for the one here, put ./ before it"
                                            : "command not found";
    g_set_error(error, SONDE_ERROR, is_missing ? ERROR_NOT_FOUND : ERROR_NOT_EXECUTABLE, "cannot run %s: %s",
                program, reason);
    return false;
}

// It is left a zombie, of which /proc still tells. The C library's waitid() does not pass on the usage.
bool workload_has_ended(Workload *workload)
{
    siginfo_t end = { 0 };
    if (workload->status < 0 &&
        syscall(SYS_waitid, P_PID, workload->pid, &end, WEXITED | WNOHANG | WNOWAIT, &workload->usage) == 0 &&
        end.si_pid)
        workload->status = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
    return workload->status >= 0;
}
