#include "collect/signals.h"

void signals_take_over(sigset_t *taken)
{
    // A closed pipe or a limit on file size must be an error to report, and not the end of Sonde.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Batch schedulers send these to a whole job, and mean the workload.
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGALRM, SIG_IGN);

    sigemptyset(taken);
    sigaddset(taken, SIGINT);
    sigaddset(taken, SIGTERM);
    sigaddset(taken, SIGQUIT);
    sigaddset(taken, SIGCHLD);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as nohup leaves it
        sigaddset(taken, SIGHUP);
    pthread_sigmask(SIG_BLOCK, taken, NULL);
}

void signals_reset(void)
{
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int signals_wait(const sigset_t *taken, uint64_t timeout_ns)
{
    struct timespec timeout = { (time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S) };
    int number = sigtimedwait(taken, NULL, &timeout);
    return MAX(number, 0);
}

static void quit(int number)
{
    _exit(128 + number);
}

void signals_allow_quit(void)
{
    sigset_t only_quit;
    sigemptyset(&only_quit);
    sigaddset(&only_quit, SIGQUIT);
    signal(SIGQUIT, quit);
    pthread_sigmask(SIG_UNBLOCK, &only_quit, NULL);
}
