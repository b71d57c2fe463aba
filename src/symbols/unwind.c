#include "symbols/unwind.h"

#include <dwarf.h>

enum { OPERANDS_MAX = 16 };

typedef struct {
    const StackCopy *stack;
    const Registers *registers;
    uint64_t frame_address;
    uint64_t operands[OPERANDS_MAX];
    size_t depth;
    bool is_value; // the result is the register's value, and not where it is saved
    bool failed;
} Evaluation;

static void push(Evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < OPERANDS_MAX)
        evaluation->operands[evaluation->depth++] = value;
    else
        evaluation->failed = true;
}

static uint64_t pop(Evaluation *evaluation)
{
    evaluation->failed |= !evaluation->depth;
    return evaluation->depth ? evaluation->operands[--evaluation->depth] : 0;
}

static uint64_t register_value(Evaluation *evaluation, uint64_t number)
{
    const Registers *registers = evaluation->registers;
    // A PLT's rule asks where in a stub the program is.
    if (registers->architecture == ARCHITECTURE_X86_64 && number == X86_RETURN)
        return registers->pc;
    // A frame that holds SVE's registers is as large as they are.
    if (number == ARM_VG && registers->vector_granules)
        return registers->vector_granules;
    evaluation->failed |= number >= REGISTER_COUNT;
    return registers->values[number % REGISTER_COUNT];
}

static void apply_binary(Evaluation *evaluation, uint8_t atom)
{
    uint64_t right = pop(evaluation), left = pop(evaluation);
    switch (atom) {
    case DW_OP_plus:
        return push(evaluation, left + right);
    case DW_OP_minus:
        return push(evaluation, left - right);
    case DW_OP_mul:
        return push(evaluation, left * right);
    case DW_OP_and:
        return push(evaluation, left & right);
    case DW_OP_or:
        return push(evaluation, left | right);
    case DW_OP_shl:
        return push(evaluation, left << (right & 63));
    case DW_OP_shr:
        return push(evaluation, left >> (right & 63));
    case DW_OP_ge:
        return push(evaluation, (int64_t)left >= (int64_t)right);
    default:
        evaluation->failed = true;
    }
}

// The operations that compilers, linkers, glibc and OpenSSL use in call frame information.
static void apply(Evaluation *evaluation, const Dwarf_Op *op)
{
    uint64_t word = 0;
    switch (op->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(evaluation, op->atom - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_consts:
        return push(evaluation, op->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return push(evaluation, register_value(evaluation, op->atom - DW_OP_breg0) + op->number);
    case DW_OP_bregx:
        return push(evaluation, register_value(evaluation, op->number) + op->number2);
    case DW_OP_regx:
        evaluation->is_value = true;
        return push(evaluation, register_value(evaluation, op->number));
    case DW_OP_call_frame_cfa:
        return push(evaluation, evaluation->frame_address);
    case DW_OP_plus_uconst:
        return push(evaluation, pop(evaluation) + op->number);
    case DW_OP_deref:
        evaluation->failed |= !stack_read(evaluation->stack, pop(evaluation), &word);
        return push(evaluation, word);
    case DW_OP_drop:
        pop(evaluation);
        return;
    case DW_OP_stack_value:
        evaluation->is_value = true;
        return;
    default:
        return apply_binary(evaluation, op->atom);
    }
}

static uint64_t evaluate(Evaluation *evaluation, Expression expression)
{
    for (size_t i = 0; i < expression.count; i++)
        apply(evaluation, &expression.ops[i]);
    return pop(evaluation);
}

static bool find_frame_address(const UnwindRule *rule, const StackCopy *stack, const Registers *registers,
                               uint64_t *address)
{
    const Recovery *frame = &rule->frame_address;
    if (frame->expression.count) {
        Evaluation evaluation = { stack, registers };
        *address = evaluate(&evaluation, frame->expression);
        return !evaluation.failed;
    }
    *address = registers->values[frame->number] + (uint64_t)frame->offset;

    // The frame pointer points at the slot where the rule says that it is saved.
    for (uint32_t i = 0; registers->sp_is_guessed && frame->number == ARM_SP && i < rule->recovery_count; i++)
        if (rule->recoveries[i].number == ARM_FP)
            *address = registers->values[ARM_FP] - (uint64_t)rule->recoveries[i].offset;
    return true;
}

// A slot below the stack pointer is not in the copy. That is so in an epilogue, where the register has its
// value back already; so only the return address must be found.
static bool recover_registers(const UnwindRule *rule, const StackCopy *stack, uint64_t frame_address,
                              const Registers *callee, Registers *caller)
{
    *registers_sp(caller) = frame_address;
    for (const Recovery *recovery = rule->recoveries; recovery < rule->recoveries + rule->recovery_count;
         recovery++) {
        uint64_t slot = frame_address + (uint64_t)recovery->offset,
                 *value = &caller->values[recovery->number];
        if (recovery->expression.count) {
            Evaluation evaluation = { stack, callee, frame_address };
            slot = evaluate(&evaluation, recovery->expression);
            if (evaluation.failed) {
                slot = UINT64_MAX;
            } else if (evaluation.is_value) {
                *value = slot;
                continue;
            }
        }
        bool is_restored = slot < stack->address && caller->architecture == ARCHITECTURE_AARCH64;
        if (!stack_read(stack, slot, value) && recovery->number == rule->return_register && !is_restored)
            return false;
    }
    return true;
}

StepResult unwind_step(const UnwindRule *rule, const StackCopy *stack, Registers *registers)
{
    if (rule->is_root)
        return STEP_AT_ROOT;
    uint64_t frame_address, callee_sp = *registers_sp(registers);
    if (!find_frame_address(rule, stack, registers, &frame_address))
        return STEP_FAILED;

    // Expressions read the callee's registers while the caller's are being written.
    Registers copy;
    const Registers *callee = rule->has_expressions ? memcpy(&copy, registers, sizeof copy) : registers;
    if (!recover_registers(rule, stack, frame_address, callee, registers))
        return STEP_FAILED;

    // Only a function that has called nothing can do without a frame. A signal handler may have another
    // stack.
    uint64_t caller_sp = *registers_sp(registers);
    if (!rule->is_signal && (caller_sp < callee_sp || (caller_sp == callee_sp && !registers->interrupted)))
        return STEP_FAILED;
    registers->pc = plain_code_address(registers->architecture, registers->values[rule->return_register]);
    registers->interrupted = rule->is_signal;
    registers->sp_is_guessed = false;
    return registers->pc ? STEP_TO_CALLER : STEP_AT_ROOT;
}
