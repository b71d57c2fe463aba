#include "collect/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

int signals_take_over(void)
{
    // A closed pipe or a limit on file size must be an error to report, and not the end of Sonde.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    // Batch schedulers send these to a whole job, and mean the workload.
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    signal(SIGALRM, SIG_IGN);

    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    sigaddset(&taken, SIGQUIT);
    sigaddset(&taken, SIGCHLD);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as nohup leaves it
        sigaddset(&taken, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &taken, NULL);
    return signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_wait(int fd, uint64_t timeout_ns)
{
    struct timespec timeout = { (time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S) };
    struct signalfd_siginfo information;
    if (ppoll(&(struct pollfd){ fd, POLLIN }, 1, &timeout, NULL) <= 0 ||
        read(fd, &information, sizeof information) != sizeof information)
        return 0;
    return (int)information.ssi_signo;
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
