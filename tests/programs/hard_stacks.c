// hard_stacks MODE: spends 300 ms under `entry`, in a place that is hard to unwind from.
#include "burn.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { MS = 300 };

void bare_leaf(long steps);
void bare_caller(void (*callee)(void));

KEPT static void leaf(void)
{
    BURN(MS);
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

KEPT static void in_libc(void)
{
    static int numbers[20000];
    UNTIL_USED(MS)
    {
        memset(numbers, 1, sizeof numbers);
        qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    }
}

KEPT static void descend(int depth, size_t frame_bytes, void (*at_bottom)(void))
{
    char *frame = memset(__builtin_alloca(frame_bytes), 1, frame_bytes);
    if (depth > 1)
        descend(depth - 1, frame_bytes, at_bottom);
    else
        at_bottom();
    __asm__ volatile("" : : "r"(frame) : "memory");
}

static void handle(int number)
{
    (void)number;
    leaf();
    STAY();
}

KEPT static void switch_to_coroutine(void)
{
    static char stack[32 << 10];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    inner.uc_link = &outer;
    makecontext(&inner, leaf, 0);
    swapcontext(&outer, &inner);
}

KEPT static void read_clock(void)
{
    struct timespec now;
    UNTIL_USED(MS)
    for (int i = 0; i < 10000; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

KEPT static void vfork_often(void)
{
    UNTIL_USED(MS / 3.0)
    {
        pid_t child = vfork();
        if (child == 0)
            _exit(0);
        waitpid(child, NULL, 0);
    }
}

KEPT static void call_stubs(void)
{
    static char *volatile text = "";
    UNTIL_USED(MS)
    for (int i = 0; i < 100000; i++)
        __asm__ volatile("" : : "r"(strlen(text)));
}

// The second library is likely to be mapped where the first was.
KEPT static void load_in_turn(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        ((void (*)(double))dlsym(library, "plugin_run"))(MS / 2.0);
        dlclose(library);
    }
}

KEPT static void entry(const char *mode, char **rest)
{
    if (strcmp(mode, "libc") == 0)
        in_libc();
    if (strcmp(mode, "large-frames") == 0)
        descend(10, 4096, leaf);
    if (strcmp(mode, "huge-frame") == 0)
        descend(1, 128 << 10, leaf);
    if (strcmp(mode, "recursion") == 0)
        descend((int)strtol(*rest, NULL, 10), 1, leaf);

    if (strcmp(mode, "signal") == 0 && signal(SIGUSR1, handle) != SIG_ERR)
        raise(SIGUSR1);
    if (strcmp(mode, "coroutine") == 0)
        switch_to_coroutine();
    if (strcmp(mode, "vdso") == 0)
        read_clock();
    if (strcmp(mode, "vfork") == 0)
        vfork_often();
    if (strcmp(mode, "plt") == 0)
        call_stubs();
    if (strcmp(mode, "dlopen") == 0)
        load_in_turn(rest);
    if (strcmp(mode, "assembly-caller") == 0)
        bare_caller(leaf);
    if (strcmp(mode, "assembly-leaf") == 0)
        UNTIL_USED(MS)
    bare_leaf(1000000);
    STAY();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        entry(argv[1], argv + 2);
    return 0;
}
