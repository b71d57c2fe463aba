#pragma once

// Offsets in MachineThread, for assembly.
#define MACHINE_HOLDS_SVE 0
#define MACHINE_FRAME 64
#define MACHINE_FPSIMD (MACHINE_FRAME + 592)
#define MACHINE_SVE (MACHINE_FPSIMD + 528 + 32 + 16)

// What is pushed leaves 16 bytes free under the program's stack pointer, where Go keeps a frame pointer.
#define PAIR_BYTES 32

#ifndef __ASSEMBLER__

#include "isa/instruction.h"

#include <signal.h>
#include <ucontext.h>

enum {
    STACK_POINTER = REGISTER_AARCH64_SP,
    LOOKUP_REGISTER = 16,
    SYSCALL_NUMBER = 8,
    SYSCALL_RESULT = 0,

    UNIT_STEPS_MAX = 1024,
    STEP_BYTES_MAX = 512,
    STEP_MARKS_MAX = 48,
    GUARDS_LOOPS = true,
    TRACES_SCATTERED = false,
    ARENA_BYTES = 120 << 20, // a jump reaches 128 MiB
};

#define SYSCALL_ARGUMENTS \
    {                     \
        0, 1, 2, 3, 4, 5  \
    }

#define ARENA_REACH UINT64_MAX

// As the kernel puts it on a stack. The record of the longest SVE vectors runs on past the context's end.
typedef struct {
    siginfo_t info;
    ucontext_t context;
    uint8_t overflow[6144];
} SignalFrame;

typedef struct {
    bool holds_sve;      // the frame has SVE's registers too
    uint64_t modes_left; // the bits of PSTATE that the process started with, and this thread has given up
    _Alignas(64) SignalFrame frame;
} MachineThread;

typedef struct {
    uint32_t word;
} MachineStep;

static inline uint64_t *context_pc(ucontext_t *context)
{
    return (uint64_t *)&context->uc_mcontext.pc;
}

static inline uint64_t *context_register(ucontext_t *context, Register which)
{
    mcontext_t *machine = &context->uc_mcontext;
    return (uint64_t *)(which == STACK_POINTER ? &machine->sp : &machine->regs[which]);
}

#define context_spill(thread, context, slot) ((void)(thread), ((uint64_t *)(context)->uc_mcontext.sp)[slot])

// The kernel's mask of signals is the first word of sixteen.
static inline uint64_t *context_spare_words(ucontext_t *context)
{
    return (uint64_t *)&context->uc_sigmask + 12;
}

static inline ucontext_t *context_at(uint64_t sp)
{
    return &((SignalFrame *)sp)->context;
}

#endif
