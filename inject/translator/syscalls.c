#include "inject/translator/syscalls.h"

#include "inject/translator/cache.h"
#include "inject/translator/image.h"
#include "inject/translator/markers.h"

#include <sys/mman.h>

#ifdef __x86_64__
#include <asm/prctl.h>
#endif

enum { SYSCALL_CLONE3 = 435 };

typedef enum { UNWATCHED, MEMORY, CLONE, EXECUTE, EXIT, SIGACTION, SIGRETURN, CONTROL } Watch;

static const uint8_t watches[SYSCALL_NUMBER_LIMIT] = {
    [SYS_mmap] = MEMORY,
    [SYS_munmap] = MEMORY,
    [SYS_mremap] = MEMORY,
    [SYS_mprotect] = MEMORY,
    [SYS_pkey_mprotect] = MEMORY,
    [SYS_clone] = CLONE,
    [SYSCALL_CLONE3] = CLONE,
    [SYS_execve] = EXECUTE,
    [SYS_execveat] = EXECUTE,
    [SYS_exit] = EXIT,
    [SYS_exit_group] = EXIT,
    [SYS_rt_sigaction] = SIGACTION,
    [SYS_rt_sigreturn] = SIGRETURN,
    [SYS_prctl] = CONTROL,
    [SYS_seccomp] = CONTROL,
#ifdef __x86_64__
    [SYS_fork] = CLONE,
    [SYS_vfork] = CLONE,
    [SYS_arch_prctl] = CONTROL,
#endif
};

bool syscall_is_watched(uint64_t number)
{
    return number < SYSCALL_NUMBER_LIMIT && watches[number];
}

__attribute__((noinline, noclone, aligned(CALL_BYTES))) long syscall_for_program(const SystemCall *call)
{
    const long *with = (const long *)call->arguments;
    return raw_call(call->number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

static uint64_t end_of(uint64_t start, uint64_t bytes)
{
    return (start + bytes + image.page_bytes - 1) & -image.page_bytes;
}

static void note_change(const SystemCall *call, uint64_t result)
{
    const uint64_t *with = call->arguments;
    if (call->number == SYS_mmap) {
        mappings_remove(result, end_of(result, with[1]));
        if (with[2] & PROT_EXEC && (with[3] & (MAP_TYPE | MAP_ANONYMOUS)) == MAP_PRIVATE)
            mappings_add(result, end_of(result, with[1]), (int)with[2], true);
    } else if (call->number == SYS_munmap || call->number == SYS_mremap) {
        mappings_remove(with[0], end_of(with[0], with[1]));
        if (call->number == SYS_mremap)
            mappings_remove(result, end_of(result, with[2]));
    } else {
        mappings_protect(with[0], end_of(with[0], with[1]), (int)with[2]);
        if (!(~with[2] & (PROT_READ | PROT_WRITE | PROT_EXEC)) && call->next_pc >= with[0] &&
            call->next_pc < end_of(with[0], with[1]))
            mappings_allow_patching(call->next_pc);
    }
}

// Code must not vanish while it is being translated. Other memory may take long, and so holds up no one.
static long change_memory(const SystemCall *call)
{
    const uint64_t *with = call->arguments;
    lock();
    bool touches_code = mappings_overlap(with[0], end_of(with[0], with[1]));
    if (!touches_code)
        unlock();
    long result = syscall_for_program(call);
    if (!touches_code)
        lock();
    if (result >= 0 && (touches_code || call->number == SYS_mmap || call->number == SYS_mremap))
        note_change(call, (uint64_t)result);
    unlock();
    return result;
}

// Translated code relies on the segment that leads to its thread, and on the length of vectors.
static bool changes_machine(const SystemCall *call)
{
#ifdef __x86_64__
    return call->number == SYS_arch_prctl && call->arguments[0] == ARCH_SET_GS;
#else
    return call->number == SYS_prctl && (int)call->arguments[0] == PR_SVE_SET_VL;
#endif
}

static long run(const SystemCall *call)
{
    Thread *thread = call->thread;
    switch (syscall_is_watched((uint32_t)call->number) ? watches[(uint32_t)call->number] : UNWATCHED) {
    case MEMORY:
        return change_memory(call);
    case CLONE:
        return syscall_clone(call);
    case EXECUTE:
        trace_flush(thread);
        return syscall_execute(*call);
    case SIGACTION:
        return syscall_sigaction(*call);
    case SIGRETURN:
        syscall_sigreturn(thread);
    case EXIT:
        trace_flush(thread);
        if (!thread->is_lent)
            __atomic_store_n(&thread->ended_tid, (int32_t)RAW(gettid), __ATOMIC_RELEASE);
        return syscall_for_program(call);
    default:
        if (call->number == SYS_prctl && (int)call->arguments[0] == TRANSLATOR_MARKER)
            return syscall_mark(thread, call->arguments[1], call->arguments[2]);
        return syscall_for_program(call);
    }
}

bool syscall_run(Thread *thread, uint64_t next_pc)
{
    static const Register arguments[] = SYSCALL_ARGUMENTS;
    SystemCall call = { thread, (int)thread->registers[SYSCALL_NUMBER], .next_pc = next_pc };
    for (size_t i = 0; i < sizeof arguments; i++)
        call.arguments[i] = thread->registers[arguments[i]];
    const long *with = (const long *)call.arguments;
    bool enters_sandbox = installs_filter(call.number, with[0], with[1], with[2]);
    if (enters_sandbox || changes_machine(&call)) {
        image_note(enters_sandbox ? LAPSE_SANDBOX : LAPSE_INSTRUCTION);
        return false;
    }
    backend_end_system_call(thread, run(&call), next_pc);
    return true;
}
