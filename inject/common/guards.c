// System calls by which a program could make the library fatal to it, or cut it off.
#include "inject/common/next.h"

#include <unistd.h>

static void leave_sandbox_alone(void)
{
    if (!library_start())
        return;
    char name[16] = "";
    RAW(prctl, PR_GET_NAME, name);
    send_event(MESSAGE_UNSAMPLED, PRELOAD_SANDBOXED, name);
    library.is_sandboxed = true;
    CALL_HOOK(sandboxed);
}

void guard_system_call(long number, long a, long b, long c)
{
    if (installs_filter(number, a, b, c))
        leave_sandbox_alone();
    // The new root may have no /proc.
    if ((number == SYS_chroot || number == SYS_pivot_root) && library_start())
        library_introduce();
}

static long call_prctl(AnyFunction *function, long a, long b, long c, long d, long e, long f)
{
    guard_system_call(SYS_prctl, a, b, c);
    return function(a, b, c, d, e, f);
}

WRAP_WITH(call_prctl, prctl)

EXPORTED int chroot(const char *path)
{
    guard_system_call(SYS_chroot, 0, 0, 0);
    return NEXT(chroot)(path);
}

// libseccomp comes this way. A library may have one of its own.
EXPORTED long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
__attribute__((weak)) long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    guard_system_call(number, a, b, c);
    return NEXT(syscall)(number, a, b, c, d, e, f);
}
