// The start and the end of a process.
#include "inject/common/next.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

Library library;

// Those that root has after execve().
static uint64_t root_capabilities(void)
{
    uint64_t set = 0;
    for (long number = 0, has; number < 64 && (has = RAW(prctl, PR_CAPBSET_READ, number)) >= 0; number++)
        set |= (uint64_t)has << number;
    return set;
}

// Sonde's descriptors are open only to its own user, with no fewer capabilities, and only while it lives.
bool library_is_in_reach(void)
{
    return RAW(getuid) == library.user &&
           (library.user != 0 || root_capabilities() == library.capabilities) &&
           raw_is_file(library.path, library.settings.library);
}

static void open_channel(void)
{
    ChannelSettings *settings = &library.settings;
    long fd = RAW(openat, AT_FDCWD, library.path, O_RDONLY | O_CLOEXEC);
    RAW(lseek, fd, -sizeof *settings, SEEK_END);
    RAW(read, fd, settings, sizeof *settings);
    RAW(close, fd);
    size_t size = channel_bytes(settings);
    fd = RAW(openat, AT_FDCWD, settings->channel_path, O_RDWR | O_CLOEXEC);
    long address = RAW(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    RAW(close, fd);
    if (address < 0)
        return;
    RAW(madvise, address, size, MADV_DONTDUMP);
    library.channel = (Channel *)address;
    library.user = RAW(getuid);
    library.capabilities = library.user == 0 ? root_capabilities() : 0;
}

// In another PID namespace, its ids would mean other processes to Sonde.
static bool announce(MessageKind kind)
{
    long parent = library.pid;
    library.pid = RAW(getpid);
    library.was_sampled = false;
    if (library.channel && !raw_is_file("/proc/self/ns/pid", library.settings.pid_namespace)) {
        send_event(MESSAGE_UNSAMPLED, PRELOAD_OUT_OF_REACH, "a child process");
        library.channel = NULL;
    }
    if (library.channel)
        send_event(kind, (uint64_t)parent, "");
    return library.channel;
}

static void start_child(void)
{
    if (library_is_active())
        announce(MESSAGE_FORK);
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
    Dl_info own;
    if (dladdr(&library, &own))
        raw_put_some(library.path, own.dli_fname, sizeof library.path - 1);
    if (preload_remove(environment, library.path))
        open_channel();
    if (!announce(MESSAGE_EXEC))
        return;
    send_mappings();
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
