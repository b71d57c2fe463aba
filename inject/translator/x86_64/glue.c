// The part of glue.S that can be said in C.
#include "inject/translator/backend.h"

#include <asm/prctl.h>

enum { FLAG_TRAP = 1 << 8, FLAG_DIRECTION = 1 << 10, FLAG_RESUME = 1 << 16, GENERAL_REGISTERS = 16 };

#pragma GCC visibility push(hidden)
extern const uint8_t glue_miss[], glue_missed[], glue_enter[], glue_saved[], glue_left[], glue_end[];
_Noreturn void glue_run(void);
#pragma GCC visibility pop

_Static_assert(offsetof(MachineThread, enter) == MACHINE_ENTER &&
                   offsetof(MachineThread, vectors) == MACHINE_VECTORS && REGISTER_FLAGS == 32,
               "the offsets for assembly");

Thread *backend_thread(ucontext_t *context)
{
    (void)context;
    Thread *thread = NULL;
    RAW(arch_prctl, ARCH_GET_GS, &thread);
    return thread;
}

bool backend_leave_glue(const Thread *thread, ucontext_t *context)
{
    uint64_t *pc = context_pc(context), at = *pc;
    if (at < (uint64_t)glue_miss || at >= (uint64_t)glue_end)
        return false;
    if (at < (uint64_t)glue_missed)
        *pc = *context_register(context, LOOKUP_REGISTER);
    else if (at < (uint64_t)glue_left)
        *pc = thread->exit ? exit_code(thread->exit) : thread->pc;
    else
        *pc = thread->next;

    if (at < (uint64_t)glue_enter) {
        *context_register(context, LOOKUP_REGISTER) = thread->spills[0];
        *context_register(context, RCX) = thread->spills[1];
    }
    for (Register i = 0; at >= (uint64_t)glue_saved && i < GENERAL_REGISTERS; i++)
        *context_register(context, i) = thread->registers[i];
    return true;
}

_Noreturn void backend_run_handler(Thread *thread, int number, siginfo_t *info, ucontext_t *context,
                                   uint64_t return_address)
{
    (void)return_address; // it is in the frame, just before the context
    uint64_t *registers = thread->registers;
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        registers[i] = *context_register(context, i);
    registers[REGISTER_FLAGS] =
        (uint64_t)(context->uc_mcontext.gregs[REG_EFL] & ~(FLAG_TRAP | FLAG_DIRECTION | FLAG_RESUME));
    registers[RAX] = 0;
    registers[RDI] = (uint64_t)number;
    registers[RSI] = (uint64_t)info;
    registers[RDX] = (uint64_t)context;
    registers[RSP] = (uint64_t)context - sizeof(uint64_t);
    glue_run();
}

bool backend_can_follow(const Thread *child)
{
    (void)child;
    return true;
}

void backend_end_system_call(Thread *thread, long result, uint64_t pc)
{
    thread->registers[RAX] = (uint64_t)result;
    thread->registers[RCX] = pc;
    thread->registers[R11] = thread->registers[REGISTER_FLAGS];
}
