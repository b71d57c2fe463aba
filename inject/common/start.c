// The start and the end of a process.
#include "inject/common/next.h"

#include <pthread.h>
#include <unistd.h>

// In another PID namespace, its ids would mean other processes to Sonde.
static bool enter_process(void)
{
    library.pid = RAW(getpid);
    library.was_sampled = false;
    if (library.channel && !raw_is_file("/proc/self/ns/pid", library.settings.pid_namespace)) {
        send_event(MESSAGE_UNSAMPLED, PRELOAD_OUT_OF_REACH, "a child process");
        library.channel = NULL;
    }
    return library.channel;
}

static void start_child(void)
{
    long parent = library.pid;
    if (library_is_active() && enter_process() && library.is_introduced)
        send_event(MESSAGE_FORK, (uint64_t)parent, "");
    CALL_HOOK(forked);
}

static void start(char **environment)
{
    extern void *stack_end __asm__("__libc_stack_end");
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    next_find_all();
    library_open(environment);
    if (!enter_process())
        return;
    if (!hooks.is_often_silent)
        library_introduce();
    pthread_atfork(NULL, NULL, start_child);
    CALL_HOOK(process_began);
    threads_start((uintptr_t)stack_end);
}

// Only one library can be the first to start, and before glibc 2.34 that is libpthread.
bool library_start(void)
{
    start(environ);
    return library_is_active();
}

// This runs before the C library has set `environ`.
__attribute__((constructor)) static void on_load(int count, char **arguments, char **environment)
{
    (void)count, (void)arguments;
    start(environ ? environ : environment);
}

// Sonde may not have seen the last libraries that were opened.
__attribute__((destructor)) static void on_unload(void)
{
    if (library_is_active() && library.was_sampled)
        send_mappings();
}
