// One step from a function's registers to its caller's, over a copy of the stack.
#pragma once

#include "base/common.h"

#include <elfutils/libdw.h>
#include <string.h>

typedef enum { ARCHITECTURE_X86_64, ARCHITECTURE_AARCH64 } Architecture;

// Registers go by their DWARF numbers.
enum {
    X86_RBP = 6,
    X86_RSP = 7,
    X86_RETURN = 16,
    ARM_FP = 29,
    ARM_LR = 30,
    ARM_SP = 31,
    REGISTER_COUNT = 32,
    ARM_VG = 46, // SVE's vector length, in granules of 8 bytes
};

typedef struct {
    Architecture architecture;
    uint64_t pc;
    bool interrupted;         // `pc` is the next instruction to run, and not a return address
    bool sp_is_guessed;       // an AArch64 frame record does not say where its frame ends
    uint32_t vector_granules; // ARM_VG, or 0 if it is not known
    uint64_t values[REGISTER_COUNT];
} Registers;

typedef struct {
    uint64_t address; // the stack pointer when it was taken
    const uint8_t *bytes;
    size_t size;
} StackCopy;

typedef struct {
    const Dwarf_Op *ops;
    size_t count;
} Expression;

// The caller's value of a register is saved at `offset` from the frame address, unless there is an
// expression.
typedef struct {
    uint32_t number;
    int32_t offset;
    Expression expression;
} Recovery;

// What call frame information says of one address. The frame address is the caller's stack pointer.
typedef struct {
    bool is_root;
    bool is_signal; // the frame that the kernel makes to call a signal handler
    bool has_expressions;
    uint8_t return_register;
    uint32_t recovery_count;
    Recovery frame_address; // the register `number` plus `offset`, or the expression
    Recovery recoveries[];
} UnwindRule;

typedef enum { STEP_TO_CALLER, STEP_AT_ROOT, STEP_FAILED } StepResult;

StepResult unwind_step(const UnwindRule *rule, const StackCopy *stack, Registers *registers);

static inline uint64_t *registers_sp(Registers *registers)
{
    return &registers->values[registers->architecture == ARCHITECTURE_X86_64 ? X86_RSP : ARM_SP];
}

// Without the signature that pointer authentication puts above a user address.
static inline uint64_t plain_code_address(Architecture architecture, uint64_t address)
{
    return architecture == ARCHITECTURE_AARCH64 ? address & ((UINT64_C(1) << 48) - 1) : address;
}

static inline bool stack_read(const StackCopy *stack, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - stack->address;
    if (stack->size < sizeof *value || offset > stack->size - sizeof *value)
        return false;
    memcpy(value, stack->bytes + offset, sizeof *value);
    return true;
}
