// Call frame information and guesses, from many places in a binary. The input's last bytes are the stack too.
#include "code_addresses.h"

#include "symbols/cfi.h"
#include "symbols/unwind_guess.h"

enum { STACK_BYTES = 640, STACK_ADDRESS = 0x7000, STEPS_MAX = 4 };

static const uint8_t *read_code(void *binary, uint64_t address, size_t size, bool *is_executable)
{
    // Above the stack lies code that no file has, as a JIT's.
    *is_executable = address >> 16 == 1;
    return binary_code(binary, address, size);
}

static StepResult guess(Binary *binary, const StackCopy *stack, Registers *registers, bool is_jit)
{
    Symbol symbol;
    CodeView code = { .is_jit = is_jit, .read = read_code, .process = binary };
    if (binary_find_symbol(binary, registers->pc - !registers->interrupted, &symbol)) {
        code.function_start = symbol.start;
        code.function_size = symbol.size;
    }
    return unwind_guess(&code, stack, registers);
}

static void walk(Binary *binary, Cfi *cfi, const StackCopy *stack, Registers registers, bool is_jit)
{
    StepResult result = STEP_TO_CALLER;
    for (int step = 0; step < STEPS_MAX && result == STEP_TO_CALLER; step++) {
        const UnwindRule *rule = cfi ? cfi_find_rule(cfi, registers.pc - !registers.interrupted) : NULL;
        result = rule ? unwind_step(rule, stack, &registers) : guess(binary, stack, &registers, is_jit);
    }
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    g_autoptr(Binary) binary = size >= STACK_BYTES ? binary_of_input(bytes, size) : NULL;
    if (!binary)
        return;
    // In a block of its own, so that a read past either end is caught.
    g_autofree uint8_t *copy = memcpy(g_malloc(STACK_BYTES), bytes + size - STACK_BYTES, STACK_BYTES);
    StackCopy stack = { STACK_ADDRESS, copy, STACK_BYTES };
    bool is_arm = binary_file(binary)->header.e_machine == EM_AARCH64;
    Registers registers = { is_arm ? ARCHITECTURE_AARCH64 : ARCHITECTURE_X86_64, .interrupted = true };
    memcpy(registers.values, copy, sizeof registers.values);
    *registers_sp(&registers) = STACK_ADDRESS;

    g_autoptr(Cfi) cfi = cfi_new(binary);
    g_autoptr(GArray) addresses = code_addresses(binary);
    ARRAY_FOR_EACH(uint64_t, address, addresses) {
        registers.pc = is_arm ? *address / 4 * 4 : *address;
        walk(binary, cfi, &stack, registers, false);
        walk(binary, NULL, &stack, registers, false);
        walk(binary, NULL, &stack, registers, true);
    }
}

void fuzz_make_seeds(void)
{
    fuzz_seed_script("$ROOT/tests/fuzz/elf-seeds unwind");
}
