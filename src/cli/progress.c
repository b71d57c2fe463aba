#include "cli/progress.h"

#include "cli/terminal.h"
#include "report/format.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <termios.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_OR_SCROLL "\033D"
#define UP "\033[A"
#define CLEAR_ROW "\033[2K"
#define GO_TO_ROW "\033[%d;1H"
#define SCROLL_DOWN_TO_ROW "\033[1;%dr"
#define SCROLL_ALL "\033[r"

// Not over the shell's prompt from a job in the background, and not over a program that draws the screen
// itself.
static bool terminal_is_free(void)
{
    struct termios modes;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return (foreground <= 0 || foreground == getpgrp()) && tcgetattr(STDERR_FILENO, &modes) == 0 &&
           modes.c_lflag & ICANON;
}

// After Ctrl-Z the shell gets the whole screen back. The handler has been reset, so the signal now stops
// Sonde.
static void give_way(int number)
{
    static const char restore[] = SAVE_CURSOR SCROLL_ALL "\033[999;1H" CLEAR_ROW RESTORE_CURSOR;
    int cause = errno;
    (void)!write(STDERR_FILENO, restore, sizeof restore - 1);
    raise(number);
    errno = cause;
}

static bool stop_is_handled_by(void (*handler)(int))
{
    struct sigaction action;
    return sigaction(SIGTSTP, NULL, &action) == 0 && action.sa_handler == handler;
}

static void take_row(int row)
{
    struct sigaction once = { .sa_handler = give_way, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_RESTART };
    if (stop_is_handled_by(SIG_DFL))
        sigaction(SIGTSTP, &once, NULL);
    fprintf(stderr, DOWN_OR_SCROLL SAVE_CURSOR SCROLL_DOWN_TO_ROW RESTORE_CURSOR UP, row - 1);
}

static char *describe(const Progress *progress)
{
    if (!progress->elapsed_ns)
        return g_strdup("sonde: waiting for the delay to pass");
    if (!progress->samples)
        return g_strdup_printf("sonde: %.0f s. Ctrl-C stops and reports.",
                               floor(seconds_of(progress->elapsed_ns)));
    g_autofree char *samples = format_cell(UNIT_COUNT, cell_count(progress->samples));
    return g_strdup_printf("sonde: %.0f s, %s samples. Ctrl-C stops and reports.",
                           floor(seconds_of(progress->elapsed_ns)), samples);
}

void progress_show(ProgressLine *line, const Args *args, const Progress *progress)
{
    if (line->row && stop_is_handled_by(SIG_DFL))
        line->is_shown = false;
    if (!is_wanted(args, LEVEL_INFO) || !takes_escapes(stderr) || !terminal_is_free()) {
        progress_hide(line);
        return;
    }
    struct winsize size = { 0 };
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int row = size.ws_row > 2 ? size.ws_row : 0;
    if (row != line->row)
        progress_hide(line);
    if (row && !line->is_shown)
        take_row(row);
    *line = (ProgressLine){ true, row };

    g_autofree char *text = describe(progress);
    if (row)
        fprintf(stderr, SAVE_CURSOR GO_TO_ROW CLEAR_ROW "%.*s" RESTORE_CURSOR, row, size.ws_col - 1, text);
    else
        fprintf(stderr, CLEAR_ROW "%s\r", text);
}

void progress_hide(ProgressLine *line)
{
    if (line->is_shown && line->row)
        fprintf(stderr, SAVE_CURSOR SCROLL_ALL GO_TO_ROW CLEAR_ROW RESTORE_CURSOR, line->row);
    else if (line->is_shown)
        fputs(CLEAR_ROW, stderr);
    if (stop_is_handled_by(give_way))
        signal(SIGTSTP, SIG_DFL);
    line->is_shown = false;
}
