#include "base/text.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "tasks/counters/counters.h"

#include <fcntl.h>

static int run_collect(char **words, GError **error);

static Help *help_of_collect(void)
{
    return help_of_task(&counters_task);
}

const Command commands[] = {
    { "report", "Report a recording again, whole or in part", run_report, help_of_report },
    { "diff", "Compare two recordings: before and after a change", run_diff, help_of_diff },
    { "serve", "Create, watch and compare analyses in a browser", run_serve, help_of_serve },
    { "collect", "Only record counters, as 'sonde counters --no-report' does", run_collect, help_of_collect },
    { "obfuscate", "Make a config that collects without telling names or formulas", run_obfuscate,
      help_of_obfuscate },
    { "node", "Run one of these commands on another machine, through ssh", run_node, help_of_node },
    { "doctor", "Say what this machine and user can measure, and how to get the rest", run_doctor,
      help_of_doctor },
    { "snapshot", "Save a description of this machine, for --machine and for bug reports", run_snapshot,
      help_of_snapshot },
    { "help", "Show a command's options", run_help, help_of_help },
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

static char *command_line_of(const char *start, char **words)
{
    g_autofree char *arguments = text_command_line((const char *const *)words);
    return g_strconcat(start, arguments, NULL);
}

static int run_collect(char **words, GError **error)
{
    g_autofree char *command_line = command_line_of("sonde collect ", words);
    guint count = g_strv_length(words);
    g_autofree char **all = g_new(char *, count + 2);
    all[0] = "--no-report";
    memcpy(all + 1, words, (count + 1) * sizeof *words);
    return run_task(&counters_task, all, command_line, error);
}

static int fail_unknown(const char *word, GError **error)
{
    static const char *const of_perf[][2] = {
        { "record", "hotspot" }, { "top", "hotspot -i 1" },
        { "stat", "counters" },  { "list", "hotspot list" },
        { "mem", "miss" },       { "c2c", "miss" },
        { "lock", "locks" },     { "annotate", "report --function NAME" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(of_perf); i++)
        if (g_str_equal(word, of_perf[i][0]))
            return fail_usage(error, "there is no command '%s'; for perf's, write: sonde %s", word,
                              of_perf[i][1]);
    g_autofree char *program = g_find_program_in_path(word);
    if (program)
        return fail_usage(error, "there is no command '%s'; to profile that program, write: sonde run %s",
                          word, word);
    return fail_usage(error, "there is no command '%s'; 'sonde help' lists them", word);
}

static int dispatch(char **words, GError **error)
{
    g_autofree char *command_line = command_line_of("sonde ", words);
    // As in `devkit tuner hotspot`.
    if (g_strcmp0(*words, "tuner") == 0)
        words++;
    if (!*words) {
        run_help(words, error);
        return fail_usage(error, "name a command");
    }
    if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h"))
        return run_help(words + 1, error);
    if (g_strv_contains((const char *const[]){ "--version", "-v", "version", NULL }, *words) ||
        (g_str_equal(*words, "-V") && !words[1]))
        return print_version();
    // As in `AMDuProfSys --config core -a`.
    if (**words == '-')
        return run_task(&counters_task, words, command_line, error);

    const Task *task = task_find(*words);
    if (task)
        return run_task(task, words + 1, command_line, error);
    for (const Command *command = commands; command->name; command++)
        if (g_str_equal(command->name, *words))
            return command->run(words + 1, error);
    return fail_unknown(*words, error);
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
