#pragma once

// Offsets in MachineThread, for assembly.
#define MACHINE_ENTER 0
#define MACHINE_VECTORS 64

#ifndef __ASSEMBLER__

#include "isa/instruction.h"

#include <ucontext.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11 };

enum {
    STACK_POINTER = RSP,
    LOOKUP_REGISTER = R11, // holds the target of an indirect branch, on its way to a landing
    SYSCALL_NUMBER = RAX,
    SYSCALL_RESULT = RAX,

    UNIT_STEPS_MAX = 1024, // few enough for every branch within a unit to reach
    STEP_BYTES_MAX = 1536, // the most code that one instruction may become, with its counters and exits
    STEP_MARKS_MAX = 32,
    GUARDS_LOOPS = false,
    TRACES_SCATTERED = true,
    ARENA_BYTES = 64 << 20,
};

#define SYSCALL_ARGUMENTS          \
    {                              \
        RDI, RSI, RDX, R10, R8, R9 \
    }

// How far an arena may be from the code that it holds copies of; UINT64_MAX if that does not matter.
#define ARENA_REACH ((uint64_t)1800 << 20)

// What the back end keeps in a Thread.
typedef struct {
    uint64_t enter;
    _Alignas(64) uint8_t vectors[4096]; // for xsave, up to AVX-512
    uint8_t indices[64];                // of the gather that is being traced
} MachineThread;

// What it keeps of a decoded instruction.
typedef struct {
    uint8_t opcode;
    uint8_t modrm_offset; // 0 unless it has an operand that is relative to rip
    bool extends_base;    // its prefix would add 8 to a base register
    Register target;      // of an indirect branch that takes it from one
    uint16_t popped;      // what `ret` takes off the stack besides its address
    struct {
        uint8_t vector; // the register's number
        uint8_t bytes;
        bool is_evex;
    } indices; // of a gather or scatter
} MachineStep;

static inline uint64_t *context_pc(ucontext_t *context)
{
    return (uint64_t *)&context->uc_mcontext.gregs[REG_RIP];
}

static inline uint64_t *context_register(ucontext_t *context, Register which)
{
    static const uint8_t places[] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15
    };
    return (uint64_t *)&context->uc_mcontext.gregs[places[which]];
}

// The value in a slot of a Borrowed, while the stack pointer is still as that says.
#define context_spill(thread, context, slot) ((thread)->spills[slot])

// Four words in a signal's frame that the kernel does not use.
static inline uint64_t *context_spare_words(ucontext_t *context)
{
    return (uint64_t *)context->uc_mcontext.__reserved1;
}

// The context that rt_sigreturn restores when it is called with this stack pointer.
static inline ucontext_t *context_at(uint64_t sp)
{
    return (ucontext_t *)sp;
}

#endif
