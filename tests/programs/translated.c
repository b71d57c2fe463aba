// translated PLUGIN PLUGIN: does what could give a translator away, and prints the same with and without one.
// A line "flops FUNCTION COUNT" gives the work that a function has done in all threads and children.
#define _GNU_SOURCE
#include "translated.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { THREADS = 4, WAVES = 3, PAGES = 8, JUMPS = 100, INTERRUPTIONS = 200, STACK_BYTES = 1 << 16 };

ADDER(in_constructor)
ADDER(in_threads)
ADDER(under_fire)
ADDER(in_handler)
ADDER(between_jumps)
ADDER(in_coroutine)
ADDER(in_forked)
ADDER(in_executed)
ADDER(before_crash)
ADDER(after_patch)
ADDER(at_exit)

static char *self;
static sigjmp_buf way_out;
static volatile long interruptions, strangers;
static char other_stack[STACK_BYTES];

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(number, &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags }, NULL);
}

static void *pc_of(const ucontext_t *context)
{
#ifdef __x86_64__
    return (void *)context->uc_mcontext.gregs[REG_RIP];
#else
    return (void *)context->uc_mcontext.pc;
#endif
}

static const char *name_of(void *address)
{
    Dl_info info;
    return dladdr(address, &info) && info.dli_sname ? info.dli_sname : "?";
}

__attribute__((constructor)) static void construct(int count)
{
    if (count == 3)
        SAY_FLOPS(in_constructor, in_constructor(ROUNDS));
}

static void *add_in_thread(void *sum)
{
    *(double *)sum = in_threads(ROUNDS);
    return NULL;
}

static void note_cancelled(void *flag)
{
    *(int *)flag = 1;
}

static void *sleep_for_ever(void *flag)
{
    pthread_cleanup_push(note_cancelled, flag);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    double sums[THREADS], total = 0;
    for (int wave = 0; wave < WAVES; wave++) {
        for (int i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, add_in_thread, &sums[i]);
        for (int i = 0; i < THREADS; i++) {
            pthread_join(threads[i], NULL);
            total += sums[i];
        }
    }
    SAY_FLOPS(in_threads, total);

    int was_cancelled = 0;
    pthread_create(threads, NULL, sleep_for_ever, &was_cancelled);
    usleep(2000);
    pthread_cancel(*threads);
    pthread_join(*threads, NULL);
    printf("cancelled %d\n", was_cancelled);
}

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    extern char __executable_start[], etext[];
    char *pc = pc_of(context);
    Dl_info module;
    if (interruptions < INTERRUPTIONS) {
        in_handler(1000);
        strangers += (pc < __executable_start || pc >= etext) &&
                     (!dladdr(pc, &module) || !strstr(module.dli_fname, "libc.so"));
        interruptions++;
    }
}

// The number of calls varies, so it goes to the standard error.
static void run_under_timer(void)
{
    double (*volatile add)(long) = under_fire;
    long total = 0;
    handle(SIGALRM, on_timer, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
    for (long i = 0; interruptions < INTERRUPTIONS; i++)
        total += (long)add(i % 8);
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    fprintf(stderr, "flops under_fire %ld\n", total);
    SAY_FLOPS(in_handler, 1000.0 * INTERRUPTIONS);
    printf("interrupted in unknown code %ld\n", strangers);
}

KERNEL double sum_pages(const double *values, long count)
{
    double sum = 0;
    for (long i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void on_missing_page(int number, siginfo_t *info, void *context)
{
    (void)number;
    void *frames[4];
    backtrace(frames, 4);
    printf("fault in %s, unwound to %s\n", name_of(pc_of(context)), name_of(frames[2]));
    mprotect(info->si_addr, 1, PROT_READ);
}

static void run_faults(void)
{
    long bytes = PAGES * sysconf(_SC_PAGESIZE), count = bytes / (long)sizeof(double);
    handle(SIGSEGV, on_missing_page, 0);
    sum_pages(mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), count);
    SAY_FLOPS(sum_pages, (double)count);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    printf("signal %d in %s at its address %d\n", number, name_of(pc_of(context)),
           info->si_addr == pc_of(context));
    siglongjmp(way_out, 1);
}

static void on_overflow(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    printf("overflow on the other stack %d\n", (uintptr_t)&number - (uintptr_t)other_stack < STACK_BYTES);
    siglongjmp(way_out, 1);
}

KERNEL void trap(void)
{
    __builtin_trap();
}

KERNEL long descend(long depth)
{
    volatile char room[4000];
    room[0] = 1;
    return depth ? descend(depth - 1) + room[0] : 0;
}

static void *overflow(void *unused)
{
    sigaltstack(&(stack_t){ .ss_sp = other_stack, .ss_size = STACK_BYTES }, NULL);
    if (!sigsetjmp(way_out, 1))
        descend(-1);
    return unused;
}

static void run_traps(void)
{
    handle(SIGILL, on_trap, 0);
    handle(SIGTRAP, on_trap, 0);
    if (!sigsetjmp(way_out, 1))
        trap();

    pthread_t thread;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 4 * STACK_BYTES);
    handle(SIGSEGV, on_overflow, SA_ONSTACK);
    pthread_create(&thread, &small, overflow, NULL);
    pthread_join(thread, NULL);
    signal(SIGSEGV, SIG_DFL);
}

static void say_mask(int number)
{
    sigset_t mask;
    sigprocmask(SIG_SETMASK, NULL, &mask);
    printf("in %d: blocked %d %d %d\n", number, sigismember(&mask, SIGUSR1), sigismember(&mask, SIGUSR2),
           sigismember(&mask, SIGHUP));
}

static void say_action(void)
{
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    printf("action %d %x %d\n", action.sa_handler == say_mask, action.sa_flags,
           sigismember(&action.sa_mask, SIGHUP));
}

static void run_masks(void)
{
    struct sigaction once = { .sa_handler = say_mask, .sa_flags = SA_RESETHAND };
    sigset_t both, none;
    sigemptyset(&none);
    sigemptyset(&both);
    sigaddset(&both, SIGUSR1);
    sigaddset(&both, SIGUSR2);
    sigaddset(&once.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &once, NULL);
    say_action();
    sigprocmask(SIG_SETMASK, &both, NULL);
    raise(SIGUSR1);
    printf("suspended %d\n", sigsuspend(&none) < 0 && errno == EINTR);
    say_mask(0);
    say_action();
    sigprocmask(SIG_SETMASK, &none, NULL);
}

KERNEL void jump_back(jmp_buf place)
{
    between_jumps(1000);
    longjmp(place, 1);
}

static ucontext_t caller, coroutine;

static void take_turns(void)
{
    for (;;) {
        in_coroutine(1000);
        swapcontext(&coroutine, &caller);
    }
}

static void run_jumps(void)
{
    jmp_buf place;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = other_stack, .ss_size = STACK_BYTES };
    makecontext(&coroutine, take_turns, 0);
    for (volatile int i = 0; i < JUMPS; i++) {
        if (!setjmp(place))
            jump_back(place);
        swapcontext(&caller, &coroutine);
    }
    SAY_FLOPS(between_jumps, 1000.0 * JUMPS);
    SAY_FLOPS(in_coroutine, 1000.0 * JUMPS);
}

static void say_status(const char *what, pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    printf("%s %x\n", what, status);
}

static void run_children(void)
{
    char *arguments[] = { self, "child", NULL }, *no_environment[] = { NULL };
    in_forked(ROUNDS);
    pid_t child = fork();
    if (!child) {
        in_forked(ROUNDS);
        if (!fork())
            _exit(in_forked(ROUNDS) != ROUNDS);
        wait(NULL);
        execve(self, arguments, no_environment);
    }
    say_status("forked", child);
    printf("missing %d\n", execl("/nonexistent", "nonexistent", NULL) < 0 && errno == ENOENT);
    posix_spawn(&child, self, NULL, NULL, arguments, environ);
    say_status("spawned", child);
    if (!(child = fork())) {
        before_crash(ROUNDS);
        raise(SIGKILL);
    }
    say_status("killed", child);
    SAY_FLOPS(in_forked, 3.0 * ROUNDS);
    SAY_FLOPS(in_executed, 2.0 * ROUNDS);
    SAY_FLOPS(before_crash, (double)ROUNDS);
}

static void *plugin;

// The second is loaded where the first was.
static void load_plugin(const char *path)
{
    if (plugin)
        dlclose(plugin);
    plugin = dlopen(path, RTLD_NOW);
}

// A filter makes its thread run natively.
static void *load_plugin_unseen(void *path)
{
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
          &(struct sock_fprog){ 1, &(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW) });
    load_plugin(path);
    return NULL;
}

static void run_plugins(char **paths, int swaps_unseen)
{
    pthread_t thread;
    for (int i = 0; i < 2; i++) {
        if (i && swaps_unseen && pthread_create(&thread, NULL, load_plugin_unseen, paths[i]) == 0)
            pthread_join(thread, NULL);
        else
            load_plugin(paths[i]);
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
    }
    dlclose(plugin);
}

// As MPI libraries do, to put their hooks into the C library.
static void run_patch(void)
{
    long page = sysconf(_SC_PAGESIZE);
    void *start = (void *)((uintptr_t)dlsym(RTLD_NEXT, "mprotect") & -page);
    int opened = mprotect(start, 2 * page, PROT_READ | PROT_WRITE | PROT_EXEC);
    int closed = mprotect(start, 2 * page, PROT_READ | PROT_EXEC);
    printf("patched %d %d\n", opened, closed);
    SAY_FLOPS(after_patch, after_patch(ROUNDS));
}

static void say_surroundings(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    int fd = open("/dev/null", O_RDONLY);
    printf("preloaded %s, descriptor %d\n", preloaded ? preloaded : "nothing", fd);
    close(fd);
}

static void finish(void)
{
    SAY_FLOPS(at_exit, at_exit(ROUNDS));
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    self = arguments[0];
    say_surroundings();
    if (count == 2 && strcmp(arguments[1], "long") == 0)
        return in_executed(3000L * ROUNDS) == 0;
    if (count < 3)
        return in_executed(ROUNDS) == ROUNDS ? 5 : 1;
    if (count == 4 && strcmp(arguments[1], "unseen") == 0) {
        run_plugins(arguments + 2, 1);
        return 4;
    }
    printf("asked for filters %d\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL));
    run_threads();
    run_under_timer();
    run_faults();
    run_traps();
    run_masks();
    run_jumps();
    run_children();
    run_plugins(arguments + 1, 0);
    run_patch();
    atexit(finish);
    return 3;
}
