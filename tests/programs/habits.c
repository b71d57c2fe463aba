// habits HABIT [ARGUMENT]: something that programs do and that a profiler's signals could upset. Each prints
// what it saw, which must be the same with and without a profiler, and works for a set CPU time.
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { WORK_MS = 200 };

static volatile uint64_t sink;
static char *self, *argument;

static long cpu_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

KEPT void work(long ms);
void work(long ms)
{
    for (long end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        for (int i = 0; i < 500000; i++)
            sink = sink * 3 + 1;
}

static void only_work(void)
{
    work(WORK_MS);
}

static void look_around(void)
{
    for (char **entry = environ; *entry; entry++)
        puts(*entry);
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; descriptors && (entry = readdir(descriptors));)
        puts(entry->d_name);
    struct rlimit limit;
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        printf("limit %d: %ld\n", resource, (long)limit.rlim_cur);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = { 0 };
        sigaction(number, NULL, &action);
        printf("signal %d: %d %d\n", number, action.sa_handler != SIG_DFL, sigismember(&blocked, number));
    }
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("%d %zu %d\n", stack.ss_flags, stack.ss_size, dlerror() != NULL);
    work(WORK_MS);
}

static void run_thread(void *(*routine)(void *), size_t stack_bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, routine, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

static void *work_in_thread(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    work(3L * WORK_MS);
    return unused;
}

static void threads(void)
{
    run_thread(work_in_thread, 1 << 20);
    work(WORK_MS);
}

static void block_and_reset(void)
{
    const uint64_t default_action[4] = { 0 };
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
        syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof(uint64_t));
    }
    work(WORK_MS / 2);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    work(WORK_MS / 2);
    printf("pending: %d\n", sigtimedwait(&all, NULL, &(struct timespec){ 0 }));
}

static void exec_while_blocked(void)
{
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, sizeof(uint64_t));
    work(WORK_MS / 10);
    execl(self, self, "unblock", NULL);
}

static void unblock(void)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(uint64_t){ 0 }, NULL, sizeof(uint64_t));
    work(WORK_MS);
}

static void sleeps(void)
{
    int interrupted = 0;
    for (long end_ms = cpu_ms() + WORK_MS; cpu_ms() < end_ms;) {
        for (int i = 0; i < 100; i++)
            interrupted += poll(NULL, 0, 0) != 0;
        interrupted += nanosleep(&(struct timespec){ 0, 1 }, NULL) != 0;
    }
    printf("interrupted: %d\n", interrupted);
    work(WORK_MS);
}

static void *fill_stack(void *unused)
{
    enum { LEFT_BYTES = 700 };
    pthread_attr_t attributes;
    pthread_getattr_np(pthread_self(), &attributes);
    void *low;
    size_t size;
    pthread_attr_getstack(&attributes, &low, &size);
    work(1);
    volatile char *room = __builtin_alloca((size_t)((char *)&size - (char *)low) - LEFT_BYTES);
    *room = 0;
    work(WORK_MS);
    sink += (uint64_t)*room;
    return unused;
}

static void small_stack(void)
{
    run_thread(fill_stack, (size_t)PTHREAD_STACK_MIN);
}

static void count_signal(int number)
{
    static volatile int count;
    if (++count == 5)
        sink += (uint64_t)write(STDOUT_FILENO, &number, sizeof number);
}

static void own_profiler(void)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 5000 }, { 0, 5000 } }, NULL);
    work(WORK_MS);
}

static void do_nothing(int number)
{
    (void)number;
}

// As Go does, to preempt. Both signals come at the same ticks.
static void signal_with_tick(void)
{
    signal(SIGURG, do_nothing);
    struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = SIGURG,
                              ._sigev_un._tid = gettid() };
    timer_t timer;
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){ { 0, 1000000 }, { 0, 1000000 } }, NULL);
    work(WORK_MS);
}

// From here on, any call that the rest of the program does not need is fatal.
static void sandbox(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    work(WORK_MS);
    struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };
    void *volatile block = malloc(8192);
    free(block);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (strcmp(argument, "as_libseccomp") == 0 ? syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)
                                               : prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        abort();
    block = malloc(8192);
    free(block);
    work(WORK_MS / 4);
}

static void work_in_handler(int number)
{
    work(WORK_MS + 0 * number);
}

static void own_signal_stack(void)
{
    static char room[8192];
    stack_t stack = { .ss_sp = room, .ss_size = sizeof room };
    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = work_in_handler, .sa_flags = SA_ONSTACK }, NULL);
    raise(SIGUSR1);
    sigaltstack(NULL, &stack);
    printf("%d %zu %d\n", stack.ss_sp == room, stack.ss_size, stack.ss_flags);
}

static void coroutine(void)
{
    static ucontext_t caller, callee;
    static char room[1 << 16];
    getcontext(&callee);
    callee.uc_stack = (stack_t){ .ss_sp = room, .ss_size = sizeof room };
    callee.uc_link = &caller;
    makecontext(&callee, only_work, 0);
    swapcontext(&caller, &callee);
}

static void close_all(void)
{
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    execl(self, self, "work", NULL);
}

static void *wait_for_cancel(void *unused)
{
    pause();
    return unused;
}

// glibc does both with signals of its own.
static void setgid_and_cancel(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, wait_for_cancel, NULL);
    work(WORK_MS / 2);
    printf("%d\n", setgid(getgid()));
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    work(WORK_MS / 2);
}

static void ignore(union sigval value)
{
    (void)value;
}

static void hidden_thread(void)
{
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){ .sigev_notify = SIGEV_THREAD, .sigev_notify_function = ignore }, &timer);
    work(WORK_MS);
}

// Five processes that work alike.
static void children(void)
{
    char command[PATH_MAX + 16];
    snprintf(command, sizeof command, "'%s' work", self);
    pid_t child = fork();
    if (child == 0) {
        work(WORK_MS);
        _exit(0);
    }
    if (vfork() == 0) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
        execle(self, self, "work", NULL, (char *[]){ NULL });
        _exit(1);
    }
    posix_spawn(&child, self, NULL, NULL, (char *[]){ self, "work", NULL }, environ);
    printf("%d %d\n", system(command), pclose(popen(command, "w"))); // NOLINT(cert-env33-c)
    for (int status; wait(&status) > 0;)
        printf("%d\n", status);
}

static void shell_out(void)
{
    printf("%d\n", system(argument)); // NOLINT(cert-env33-c)
}

static void plugin(void)
{
    void (*its_work)(long) = dlsym(dlopen(argument, RTLD_NOW), "work");
    its_work(WORK_MS);
}

// Works until its input ends.
static void until_told(void)
{
    work(WORK_MS / 10);
    puts("started");
    fflush(stdout);
    while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0) == 0)
        work(1);
    work(strtol(argument, NULL, 10));
    execl("/bin/sh", "sh", "-c", "echo \"finished$LD_PRELOAD\"", NULL);
}

int main(int argc, char **argv)
{
    // clang-format off
    static const struct { const char *name; void (*run)(void); } habits[] = {
#define HABIT(name) { #name, name }
        { "work", only_work }, HABIT(look_around), HABIT(threads), HABIT(block_and_reset), HABIT(unblock),
        HABIT(exec_while_blocked), HABIT(sleeps), HABIT(small_stack), HABIT(own_profiler), HABIT(coroutine),
        HABIT(own_signal_stack), HABIT(close_all), HABIT(setgid_and_cancel), HABIT(hidden_thread),
        HABIT(children), HABIT(shell_out), HABIT(plugin), HABIT(until_told), HABIT(signal_with_tick),
        HABIT(sandbox),
    };
    // clang-format on
    self = argv[0];
    argument = argv[argc - 1];
    for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++) {
        if (strcmp(argv[1], habits[i].name) == 0) {
            habits[i].run();
            return 0;
        }
    }
    return 2;
}
