// stopwatch [--watch] FILE COMMAND...: run a command, and write what it cost to FILE as JSON.
//
// wait4() lumps a process together with its children, which for a profiler include the workload. With
// --watch, the command is stopped as it exits, to read the peak memory of that one process.
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "stopwatch: %s: %s\n", what, strerror(errno));
    exit(125);
}

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static long own_peak_kib(pid_t pid)
{
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "r");
    if (!status)
        fail(line);
    long peak_kib = 0;
    while (fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &peak_kib) != 1)
        continue;
    fclose(status);
    return peak_kib;
}

static pid_t start(char **command, bool watch)
{
    int gate[2];
    if (pipe(gate) != 0)
        fail("pipe");
    pid_t pid = fork();
    if (pid < 0)
        fail("fork");
    if (pid == 0) {
        char byte;
        close(gate[1]);
        if (read(gate[0], &byte, 1) == 0 && close(gate[0]) == 0)
            execvp(command[0], command);
        fail(command[0]);
    }
    if (watch && ptrace(PTRACE_SEIZE, pid, 0L, (long)PTRACE_O_TRACEEXIT) != 0)
        fail("ptrace");
    close(gate[0]);
    close(gate[1]);
    return pid;
}

int main(int argc, char **argv)
{
    bool watch = argc > 1 && strcmp(argv[1], "--watch") == 0;
    if (argc < 3 + watch) {
        fputs("usage: stopwatch [--watch] FILE COMMAND...\n", stderr);
        return 2;
    }
    const char *path = argv[1 + watch];

    double started_s = now_s();
    pid_t pid = start(argv + 2 + watch, watch);
    long peak_kib = 0;
    int status;
    struct rusage usage;
    for (;;) {
        if (wait4(pid, &status, 0, &usage) < 0)
            fail("wait4");
        if (!WIFSTOPPED(status))
            break;
        int event = status >> 16;
        if (event == PTRACE_EVENT_EXIT)
            peak_kib = own_peak_kib(pid);
        ptrace(PTRACE_CONT, pid, 0L, event ? 0L : (long)WSTOPSIG(status));
    }
    double ended_s = now_s();

    FILE *file = fopen(path, "w");
    if (!file)
        fail(path);
    fprintf(file, "{\"started_s\": %.6f, \"ended_s\": %.6f, \"cpu_s\": %.6f, \"peak_bytes\": %ld}\n",
            started_s, ended_s, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            1024 * (watch ? peak_kib : usage.ru_maxrss));
    if (fclose(file) != 0)
        fail(path);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
