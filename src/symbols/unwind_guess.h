// A step to the caller where there is no call frame information: hand-written assembly, JIT code, stubs.
//
// A guess stands only if the return address that it finds lies in executable memory, after a call.
#pragma once

#include "symbols/unwind.h"

// What is known of the process's code. Addresses are those at run time.
typedef struct {
    uint64_t function_start;
    uint64_t function_size; // 0 if the function's bounds are unknown
    bool is_jit;
    // The `size` bytes at `address` if a file has them. `is_executable` is set even if none has.
    const uint8_t *(*read)(void *process, uint64_t address, size_t size, bool *is_executable);
    void *process;
} CodeView;

StepResult unwind_guess(const CodeView *code, const StackCopy *stack, Registers *registers);

// False if the instruction that ends at `address` is known to be no call.
bool code_may_follow_call(const CodeView *code, Architecture architecture, uint64_t address);
