#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"

#include <fcntl.h>

const Command commands[] = {
    { "report", "Report a recording again, whole or in part", run_report },
    { "diff", "Compare two recordings: before and after a change", run_diff },
    { "doctor", "Say what this machine and user can measure, and how to get the rest", run_doctor },
    { "help", "Show a command's options", run_help },
    { 0 },
};

// Otherwise a file that Sonde opens would take a closed stream's place. The workload still finds it closed.
static void hold_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR | O_CLOEXEC);
}

// GLib has run out of memory or threads, and would dump core.
static void give_up(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level, const char *message,
                    G_GNUC_UNUSED void *context)
{
    fprintf(stderr, "sonde: cannot go on: %s. See 'ulimit -u' and 'ulimit -v'\n", message);
    _exit(125);
}

static int dispatch(char **words, GError **error)
{
    g_autofree char *arguments = text_command_line((const char *const *)words);
    g_autofree char *command_line = g_strconcat("sonde ", arguments, NULL);
    // As in `devkit tuner hotspot`.
    if (g_strcmp0(*words, "tuner") == 0)
        words++;
    if (!*words) {
        run_help(words, error);
        return fail_usage(error, "name a command");
    }
    if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h"))
        return run_help(words + 1, error);
    if (g_strv_contains((const char *const[]){ "--version", "-v", "-V", "version", NULL }, *words))
        return printf("sonde " SONDE_VERSION "\n") < 0;

    const Task *task = task_find(*words);
    if (task)
        return run_task(task, words + 1, command_line, error);
    for (const Command *command = commands; command->name; command++)
        if (g_str_equal(command->name, *words))
            return command->run(words + 1, error);
    return fail_usage(error, "there is no command '%s'; 'sonde help' lists them", *words);
}

int main(int argc, char **argv)
{
    static const int statuses[] = {
        [ERROR_FAILED] = 125, [ERROR_USAGE] = 2, [ERROR_NOT_EXECUTABLE] = 126, [ERROR_NOT_FOUND] = 127
    };
    hold_closed_streams();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    g_log_set_handler(NULL, G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, give_up, NULL);
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + (argc > 0), &error);
    if (!error)
        return status;
    say(NULL, LEVEL_ERROR, "%s", error->message);
    return statuses[error->domain == SONDE_ERROR ? error->code : ERROR_FAILED];
}
