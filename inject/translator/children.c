// New threads, new processes and new programs.
#include "inject/translator/image.h"
#include "inject/translator/memory.h"
#include "inject/translator/syscalls.h"

#include <alloca.h>
#include <errno.h>
#include <limits.h>
#include <sched.h>

// Environments are built on the translator's stack, as a child of vfork() would leak any other memory.
enum { ENVIRONMENT_BYTES_MAX = 128 << 10 };

static uint64_t clone_flags(const SystemCall *call)
{
#ifdef SYS_fork
    if (call->number == SYS_fork || call->number == SYS_vfork)
        return call->number == SYS_fork ? 0 : CLONE_VM | CLONE_VFORK;
#endif
    uint64_t first = call->arguments[0];
    if (call->number == SYS_clone)
        return first;
    return memory_is_readable(first, sizeof first) ? *(const uint64_t *)first : 0;
}

// No other thread may be half way through a change when the memory is copied.
static long copy_process(Thread *thread)
{
    lock();
    thread->is_forked = true;
    long result = backend_clone(thread);
    thread->is_forked = false;
    unlock();
    return result;
}

static long share_memory(const Thread *parent, uint64_t flags)
{
    lock();
    Thread *child = image_add_thread();
    if (child && !(flags & CLONE_SIGHAND))
        memory_copy(child->own_actions, parent->actions, sizeof child->own_actions);
    unlock();
    if (!child)
        return -ENOMEM;
    child->actions = flags & CLONE_SIGHAND ? parent->actions : child->own_actions;
    child->is_lent = flags & CLONE_VFORK;
    child->pc = parent->pc;
    child->signal_mask = parent->signal_mask;
    memory_copy(child->registers, parent->registers, sizeof child->registers);
    memory_copy(&child->machine, &parent->machine, sizeof child->machine);
    child->is_native = !backend_can_follow(child);
    if (child->is_native)
        image_note(LAPSE_INSTRUCTION);
    long result = backend_clone(child);
    if (result < 0 || flags & CLONE_VFORK)
        __atomic_store_n(&child->ended_tid, -1, __ATOMIC_RELEASE);
    return result;
}

long syscall_clone(const SystemCall *call)
{
    uint64_t flags = clone_flags(call);
    call->thread->pc = call->next_pc;
    return flags & CLONE_VM ? share_memory(call->thread, flags) : copy_process(call->thread);
}

void dispatch_child(Thread *thread)
{
    if (thread->is_forked) {
        thread->is_forked = thread->is_lent = false;
        image_begin_child(thread);
        unlock();
    }
    thread->tally.tid = (uint32_t)RAW(gettid);
    backend_end_system_call(thread, 0, thread->pc);
    thread->next = (thread->is_native ? dispatch_natively : dispatch_to)(thread, thread->pc);
}

// The new program inherits the mask. A signal in between runs its handler natively.
static long execute(const SystemCall *call)
{
    uint64_t all = ~(uint64_t)0, *mask = &call->thread->signal_mask;
    RAW(rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof all);
    long result = syscall_for_program(call);
    RAW(rt_sigprocmask, SIG_SETMASK, &all, mask, sizeof all);
    return result;
}

// NULL if it cannot be told.
static const char *program_of(const SystemCall *call, char path[PATH_MAX])
{
    bool is_at = call->number == SYS_execveat;
    const char *name = (const char *)call->arguments[is_at];
    int fd = is_at ? (int)call->arguments[0] : AT_FDCWD;
    if (!memory_is_readable((uint64_t)name, 1))
        return NULL;
    if (fd < 0 || *name == '/')
        return name;
    char *end = raw_put_number(raw_put(path, "/proc/self/fd/"), (unsigned)fd);
    raw_put_some(raw_put(end, *name ? "/" : ""), name, PATH_MAX / 2);
    return path;
}

static bool environment_is_readable(char *const *environment)
{
    for (; environment; environment++) {
        if (!memory_is_readable((uint64_t)environment, 1))
            return false;
        if (!*environment)
            break;
        if (!memory_is_readable((uint64_t)*environment, 1))
            return false;
    }
    return true;
}

long syscall_execute(SystemCall call)
{
    char path[PATH_MAX];
    uint64_t *argument = &call.arguments[call.number == SYS_execveat ? 3 : 2];
    char *const *environment = (char *const *)*argument;
    if (environment_is_readable(environment) &&
        library_passes_to(program_of(&call, path), NULL, environment,
                          preload_environment_bytes(environment) <= ENVIRONMENT_BYTES_MAX))
        *argument = (uint64_t)preload_environment(library.path, environment,
                                                  alloca(preload_environment_bytes(environment)));
    return execute(&call);
}
