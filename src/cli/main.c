#include "base/text.h"
#include "cli/help.h"
#include "cli/terminal.h"
#include "tasks/counters/counters.h"

#include <fcntl.h>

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

static int print_version(void)
{
    return puts("sonde " SONDE_VERSION) < 0;
}

static int run(const Command *command, char **words, const char *command_line, GError **error)
{
    bool lists = command->task && g_strcmp0(*words, "list") == 0;
    g_autoptr(Args) args = command_parse(command, command->task, words + lists, error);
    if (!args)
        return 0;
    if (args_given(args, "version"))
        return print_version();
    if (args_given(args, "help") || args_given(args, "help-all")) {
        help_show(command, args_given(args, "task") ? task_find(args_text(args, "task")) : NULL);
        return 0;
    }
    if (command->takes_only_options && *args_rest(args))
        return fail_usage(error, "%s takes only options, and '%s' is none. See 'sonde help %s'",
                          command->name, *args_rest(args), command->name);
    return command->run(&(Request){ command->task, args, words, command_line, lists }, error);
}

static int dispatch(char **words, GError **error)
{
    g_autofree char *arguments = text_command_line((const char *const *)words),
                    *command_line = g_strconcat("sonde ", arguments, NULL);
    // As in `devkit tuner hotspot`.
    if (g_strcmp0(*words, "tuner") == 0)
        words++;
    if (!*words) {
        help_show_commands();
        return fail_usage(error, "name a command");
    }
    if (g_str_equal(*words, "--help") || g_str_equal(*words, "-h"))
        return run(&help_command, words + 1, command_line, error);
    if (g_strv_contains((const char *const[]){ "--version", "-v", "version", NULL }, *words) ||
        (g_str_equal(*words, "-V") && !words[1]))
        return print_version();

    g_autoptr(GArray) commands = commands_list();
    // As in `AMDuProfSys --config core -a`.
    if (**words == '-')
        return run(commands_find(commands, counters_task.name), words, command_line, error);
    const Command *command = commands_find(commands, *words);
    if (!command)
        return fail_unknown(*words, error);
    if (command->implied)
        *words = (char *)command->implied;
    return run(command, words + !command->implied, command_line, error);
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
