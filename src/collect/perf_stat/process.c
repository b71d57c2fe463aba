#include "collect/perf_stat/process.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { PATIENCE_S = 20 };

struct PerfProcess {
    GPid pid;
    FILE *output;   // a socket
    int complaints; // perf's standard error
    StatDialect dialect;
    char line[STAT_LINE_BYTES_MAX];
    StatRow row;          // of that line, and not yet visited
    uint64_t previous_ns; // by perf's clock, when the row's interval began
    uint64_t origin_ns;   // by ours, the latest time at which perf's can have started
};

// Ctrl-C is not for perf, which must still give its last counts.
static void prepare_child(G_GNUC_UNUSED void *context)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

// With a command of its own, perf outlasts its target. That command ends when the socket is shut.
static bool spawn(PerfProcess *process, const GPtrArray *options, int socket, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    const char *start[] = { "perf", "stat", "-x;", "-I1", "--log-fd=1" }, *end[] = { "--", "cat", NULL };
    for (size_t i = 0; i < G_N_ELEMENTS(start); i++)
        g_ptr_array_add(words, (char *)start[i]);
    g_ptr_array_extend(words, (GPtrArray *)options, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(end); i++)
        g_ptr_array_add(words, (char *)end[i]);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    // A user's settings can change what perf counts and prints.
    environment = g_environ_setenv(environment, "PERF_CONFIG", "/dev/null", true);
    g_autoptr(GError) cause = NULL;
    return g_spawn_async_with_fds(NULL, (char **)words->pdata, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child, NULL,
                                  &process->pid, socket, socket, process->complaints, &cause) ||
           fail(error, "cannot run perf (%s): install it, or leave out --use-linux-perf",
                cause->code == G_SPAWN_ERROR_NOENT ? "it is not in PATH" : cause->message);
}

// With the start of what perf said, as one line.
static bool fail_with_complaint(const PerfProcess *process, GError **error)
{
    enum { SHOWN_BYTES = 300 };
    char said[SHOWN_BYTES + 1] = "";
    if (pread(process->complaints, said, SHOWN_BYTES, 0) <= 0)
        return fail(error, "perf stat has ended, or hangs");
    g_auto(GStrv) words = g_strsplit_set(said, " \t\n", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **word = words; *word; word++)
        g_string_append_printf(line, "%s%s", **word ? " " : "", *word);
    return fail(error, "perf stat failed:%s", line->str);
}

static bool read_row(PerfProcess *process, GError **error)
{
    uint64_t time_ns = process->row.time_ns;
    do {
        if (!fgets(process->line, sizeof process->line, process->output))
            return fail_with_complaint(process, error);
    } while (stat_row_parse(&process->dialect, process->line, &process->row) != STAT_LINE_ROW);
    if (process->row.time_ns != time_ns) {
        process->previous_ns = time_ns;
        process->origin_ns = MIN(process->origin_ns, monotonic_ns() - process->row.time_ns);
    }
    return true;
}

PerfProcess *perf_process_start(const GPtrArray *options, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fail_errno(error, "cannot run perf");
        return NULL;
    }
    PerfProcess *process = g_new(PerfProcess, 1);
    *process = (PerfProcess){ .output = fdopen(ends[0], "r"),
                              .complaints = memfd_create("perf", MFD_CLOEXEC),
                              .dialect = { ";" },
                              .origin_ns = UINT64_MAX };
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ PATIENCE_S }, sizeof(struct timeval));
    bool has_spawned = spawn(process, options, ends[1], error);
    close(ends[1]);
    if (has_spawned && read_row(process, error) && perf_process_read(process, NULL, NULL, error))
        return process;
    perf_process_free(process);
    return NULL;
}

void perf_process_free(PerfProcess *process)
{
    if (process->pid) {
        // Given the chance, perf waits for its command, which otherwise is left to init.
        shutdown(fileno(process->output), SHUT_WR);
        kill(process->pid, SIGCONT);
        while (!ferror(process->output) && fgets(process->line, sizeof process->line, process->output))
            continue;
        kill(process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    fclose(process->output);
    close_descriptor(&process->complaints);
    g_free(process);
}

bool perf_process_read(PerfProcess *process, StatRowVisitor *visit, void *context, GError **error)
{
    uint64_t asked_ns = monotonic_ns();
    kill(process->pid, SIGCONT);
    // An interval is known to be whole once the next one has a row.
    while (process->origin_ns + process->previous_ns < asked_ns) {
        if (visit)
            visit(&process->row, process->row.time_ns - process->previous_ns, context);
        if (!read_row(process, error))
            return false;
    }
    kill(process->pid, SIGSTOP);
    return true;
}
