#include "cli/scratch.h"

#include "base/text.h"
#include "recording/layout.h"
#include "recording/session.h"

#include <signal.h>

// A signal handler can reach nothing else.
static char folder[PATH_MAX], data_path[PATH_MAX], session_path[PATH_MAX];
static volatile sig_atomic_t outlasts_interrupt;

void scratch_remove(void)
{
    unlink(data_path);
    unlink(session_path);
    rmdir(folder);
    *folder = *data_path = *session_path = '\0';
}

static void end_by_signal(int number)
{
    if (number == SIGINT && outlasts_interrupt) {
        outlasts_interrupt = false;
        return;
    }
    scratch_remove();
    signal(number, SIG_DFL);
    raise(number);
}

static void catch_signals(void)
{
    static const int numbers[] = { SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], end_by_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

const char *scratch_make(GError **error)
{
    catch_signals();
    g_snprintf(folder, sizeof folder, "%s/sonde-XXXXXX", g_get_tmp_dir());
    if (!g_mkdtemp(folder)) {
        fail_errno(error, "cannot make a temporary folder in %s", g_get_tmp_dir());
        *folder = '\0';
        return NULL;
    }
    g_snprintf(data_path, sizeof data_path, "%s/" DATA_FILE_NAME, folder);
    g_snprintf(session_path, sizeof session_path, "%s/%s" SESSION_SUFFIX, folder, text_basename(folder));
    return folder;
}

void scratch_outlast_interrupt(bool outlasts)
{
    catch_signals();
    outlasts_interrupt = outlasts;
}
