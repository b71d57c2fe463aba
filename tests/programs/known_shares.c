// known_shares MODE [MS]: programs whose profile is known. Each takes MS (600) milliseconds of CPU time.
//
//   tree     60% in `alpha`, 30% in `beta` and 10% in `inner`, which is inlined in `gamma_`. Two thirds of
//            alpha's time is under `left` and one third under `right`
//   phases   `early` and then `late`, half each
//   family   a third each in the main thread, a thread named "worker" and a child process
//   forever  `alpha`, until it is ended
#include "burn.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

KEPT static void alpha(double ms)
{
    BURN(ms); // alpha's line
}

KEPT static void beta(double ms)
{
    BURN(ms + 0.001);
}

static inline __attribute__((always_inline)) void inner(double ms)
{
    BURN(ms); // inner's line
}

KEPT static void gamma_(double ms)
{
    inner(ms + 0.002);
}

KEPT static void left(double ms)
{
    alpha(0.4 * ms); // left's call
    beta(0.3 * ms);
    STAY();
}

KEPT static void right(double ms)
{
    alpha(0.2 * ms);
    gamma_(0.1 * ms);
    STAY();
}

KEPT static void early(double ms)
{
    BURN(ms + 0.003);
}

KEPT static void late(double ms)
{
    BURN(ms + 0.004);
}

static void *work(void *ms)
{
    prctl(PR_SET_NAME, "worker");
    beta(*(double *)ms);
    return NULL;
}

static void family(double ms)
{
    pid_t child = fork();
    if (child == 0) {
        gamma_(ms);
        _exit(0);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, work, &ms);
    alpha(ms);
    pthread_join(thread, NULL);
    waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "tree";
    double ms = argc > 2 ? strtod(argv[2], NULL) : 600;
    if (strcmp(mode, "phases") == 0) {
        early(ms / 2);
        late(ms / 2);
    } else if (strcmp(mode, "family") == 0) {
        family(ms / 3);
    } else if (strcmp(mode, "forever") == 0) {
        alpha(100 * ms);
    } else {
        left(ms);
        right(ms);
    }
    return 0;
}
