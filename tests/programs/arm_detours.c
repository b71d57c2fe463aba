// arm_detours MODE: stacks that pass through code with no unwind tables on AArch64.
//
//   signal     works in a signal handler, which interrupts a function that has no frame
//   plt        calls a tiny function of the C library
//   assembly   calls the functions of arm_detours.S
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define KEPT __attribute__((noinline))

void with_record(void);
void leaf(void);
void called_back(void);

static volatile long sink, alarms;

static void handle_alarm(int number)
{
    for (int i = 0; i < 500000; i++)
        sink += number;
    alarms++;
}

// The kernel's copy of a stack ends at an untouched page, and a signal frame starts with bytes that it skips.
KEPT static void touch_stack(void)
{
    volatile char pages[32 << 10];
    for (size_t i = 0; i < sizeof pages; i += 1024)
        pages[i] = 0;
}

KEPT static void await_alarms(void)
{
    while (alarms < 30)
        continue;
}

KEPT static void call_library(void)
{
    for (long i = 0; i < 10000000; i++)
        sink = labs(i);
}

void called_back(void)
{
    leaf();
    sink++;
}

KEPT static void call_assembly(void)
{
    for (long i = 0; i < 3000000; i++)
        with_record();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "signal") == 0) {
        touch_stack();
        signal(SIGALRM, handle_alarm);
        setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 30000 }, { 0, 30000 } }, NULL);
        await_alarms();
    } else if (strcmp(argv[1], "plt") == 0) {
        call_library();
    } else {
        call_assembly();
    }
    return 0;
}
