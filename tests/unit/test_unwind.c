// Steps over made-up stacks and code of both architectures, whichever this test runs on.
#include "symbols/unwind_guess.h"

#include <dwarf.h>

enum { STACK = 0x7000, CODE = 0x1000, FUNCTION = 0x1040, JIT = 0x9000, X86_RBX = 3 };

#define SIGNED(address) (UINT64_C(0x005a000000000000) | (address))
#define OPS(...)                                      \
    ((Expression){ (const Dwarf_Op[]){ __VA_ARGS__ }, \
                   sizeof((Dwarf_Op[]){ __VA_ARGS__ }) / sizeof(Dwarf_Op) })

// A thread, interrupted in FUNCTION. The code at CODE calls FUNCTION, and the code after that something else.
typedef struct {
    Registers registers;
    uint64_t stack[80];
    uint8_t code[128];
    uint64_t after_call;
    uint64_t after_other_call;
} Thread;

static void put_code(Thread *thread, uint64_t address, const void *bytes, size_t size)
{
    memcpy(thread->code + (address - CODE), bytes, size);
}

static Thread x86_thread(const char *prologue, size_t size)
{
    Thread thread = { { ARCHITECTURE_X86_64, FUNCTION + size, true, .values[X86_RSP] = STACK } };
    put_code(&thread, CODE + 11, "\xe8\x30\0\0\0", 5); // call FUNCTION
    put_code(&thread, CODE + 29, "\xff\x50\x08", 3);   // call *8(%rax)
    put_code(&thread, FUNCTION, prologue, size);
    thread.after_call = CODE + 16;
    thread.after_other_call = CODE + 32;
    return thread;
}

static Thread arm_thread(const uint32_t *prologue, size_t size)
{
    Thread thread = { { ARCHITECTURE_AARCH64, FUNCTION + size, true, .values[ARM_SP] = STACK } };
    put_code(&thread, CODE + 12, &(uint32_t){ 0x9400000d }, 4); // bl FUNCTION
    put_code(&thread, CODE + 28, &(uint32_t){ 0xd63f0020 }, 4); // blr x1
    put_code(&thread, FUNCTION, prologue, size);
    thread.after_call = CODE + 16;
    thread.after_other_call = CODE + 32;
    return thread;
}

static const uint32_t arm_nop[] = { 0xd503201f };

static StackCopy stack_of(const Thread *thread)
{
    return (StackCopy){ STACK, (const uint8_t *)thread->stack, sizeof thread->stack };
}

static StepResult step(Thread *thread, Recovery frame_address, const Recovery *recoveries, uint32_t count)
{
    g_autofree UnwindRule *rule = g_malloc0(sizeof *rule + count * sizeof *recoveries);
    rule->return_register = thread->registers.architecture == ARCHITECTURE_X86_64 ? X86_RETURN : ARM_LR;
    rule->has_expressions = true;
    rule->frame_address = frame_address;
    while (rule->recovery_count < count)
        rule->recoveries[rule->recovery_count++] = *recoveries++;
    StackCopy stack = stack_of(thread);
    return unwind_step(rule, &stack, &thread->registers);
}

static const uint8_t *read_code(void *process, uint64_t address, size_t size, bool *is_executable)
{
    const Thread *thread = process;
    *is_executable = address - JIT < 0x100;
    bool is_there = size <= sizeof thread->code && address - CODE <= sizeof thread->code - size;
    return is_there ? thread->code + (address - CODE) : NULL;
}

static StepResult guess(Thread *thread)
{
    bool is_jit = thread->registers.pc >= JIT;
    CodeView code = { is_jit ? 0 : FUNCTION, is_jit ? 0 : 0x40, is_jit, read_code, thread };
    StackCopy stack = stack_of(thread);
    return unwind_guess(&code, &stack, &thread->registers);
}

static void assert_caller(StepResult result, Thread *thread, uint64_t pc, uint64_t sp)
{
    g_assert_cmpint(result, ==, STEP_TO_CALLER);
    g_assert_cmphex(thread->registers.pc, ==, pc);
    g_assert_cmphex(*registers_sp(&thread->registers), ==, sp);
}

static const Recovery x86_return = { X86_RETURN, -8 };
static const Recovery arm_record[] = { { ARM_FP, -32 }, { ARM_LR, -24 } };

static void test_x86_rule_restores_saved_registers(void)
{
    Thread thread = x86_thread("", 0);
    thread.stack[2] = 77;
    thread.stack[3] = 0x1234;
    const Recovery saved[] = { { X86_RBX, -16 }, x86_return };
    assert_caller(step(&thread, (Recovery){ X86_RSP, 32 }, saved, 2), &thread, 0x1234, STACK + 32);
    g_assert_cmpuint(thread.registers.values[X86_RBX], ==, 77);
    g_assert_false(thread.registers.interrupted);
}

static void test_a_step_past_the_copy_or_backwards_fails(void)
{
    Thread thread = x86_thread("", 0), other = thread;
    Recovery past_the_end = { X86_RSP, sizeof thread.stack + 1 };
    g_assert_cmpint(step(&thread, past_the_end, &x86_return, 1), ==, STEP_FAILED);

    other.stack[0] = 0x1234;
    other.registers.values[X86_RSP] = STACK + 64;
    other.registers.values[X86_RBP] = STACK;
    g_assert_cmpint(step(&other, (Recovery){ X86_RBP, 8 }, &x86_return, 1), ==, STEP_FAILED);
}

// The linker's rule: from its 11th byte on, a stub has pushed a word.
static void test_x86_plt_expression(void)
{
    Recovery plt = { .expression =
                         OPS({ DW_OP_breg7, 8 }, { DW_OP_breg16 }, { DW_OP_lit15 }, { DW_OP_and },
                             { DW_OP_lit11 }, { DW_OP_ge }, { DW_OP_lit3 }, { DW_OP_shl }, { DW_OP_plus }) };
    for (uint64_t pushed = 0; pushed < 2; pushed++) {
        Thread thread = x86_thread("", 0);
        thread.registers.pc = FUNCTION + 10 + pushed;
        thread.stack[pushed] = 0x1234;
        assert_caller(step(&thread, plt, &x86_return, 1), &thread, 0x1234, STACK + 8 + 8 * pushed);
    }
}

static void test_bad_expressions_fail(void)
{
    const Expression bad[] = { OPS({ DW_OP_plus }), OPS({ DW_OP_lit0 }, { DW_OP_deref }),
                               OPS({ DW_OP_bregx, 39, 8 }), OPS({ DW_OP_breg7, 8 }, { DW_OP_skip }) };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        Thread thread = x86_thread("", 0);
        thread.stack[0] = 0x1234;
        g_assert_cmpint(step(&thread, (Recovery){ .expression = bad[i] }, &x86_return, 1), ==, STEP_FAILED);
    }
}

static void test_vfork_keeps_its_return_address_in_a_register(void)
{
    Thread thread = x86_thread("", 0);
    thread.registers.values[5] = 0x1234;
    Recovery in_rdi = { X86_RETURN, .expression = OPS({ DW_OP_regx, 5 }) };
    assert_caller(step(&thread, (Recovery){ X86_RSP, 0 }, &in_rdi, 1), &thread, 0x1234, STACK);
}

static void test_arm_signature_is_taken_off(void)
{
    Thread thread = arm_thread(arm_nop, 4);
    thread.registers.values[ARM_LR] = SIGNED(0xffff80001234);
    thread.stack[1] = SIGNED(0x5678);
    assert_caller(step(&thread, (Recovery){ ARM_SP, 0 }, NULL, 0), &thread, 0xffff80001234, STACK);
    Thread looping = thread;
    g_assert_cmpint(step(&looping, (Recovery){ ARM_SP, 0 }, NULL, 0), ==, STEP_FAILED);
    assert_caller(step(&thread, (Recovery){ ARM_SP, 32 }, arm_record, 2), &thread, 0x5678, STACK + 32);
}

static void test_x86_guess_reads_the_prologue(void)
{
    // push %rbp; push %r12; sub $24,%rsp
    Thread thread = x86_thread("\x55\x41\x54\x48\x83\xec\x18", 7);
    thread.stack[1] = thread.after_other_call;
    thread.stack[4] = 77;
    thread.stack[5] = thread.after_call;
    assert_caller(guess(&thread), &thread, thread.after_call, STACK + 48);
    g_assert_cmpuint(thread.registers.values[X86_RBP], ==, 77);
}

static void test_x86_guess_prefers_a_call_of_the_function(void)
{
    Thread thread = x86_thread("\x90", 1), indirect = thread;
    thread.stack[0] = indirect.stack[0] = thread.after_other_call;
    thread.stack[9] = thread.after_call;
    assert_caller(guess(&thread), &thread, thread.after_call, STACK + 80);
    assert_caller(guess(&indirect), &indirect, indirect.after_other_call, STACK + 8);
}

static void test_no_guess_without_a_call(void)
{
    Thread threads[] = { x86_thread("\x90", 1), arm_thread(arm_nop, 4) };
    for (Thread *thread = threads; thread < threads + G_N_ELEMENTS(threads); thread++) {
        thread->registers.values[X86_RBP] = thread->registers.values[ARM_FP] = STACK;
        thread->registers.values[ARM_LR] = thread->stack[0] = thread->stack[1] = CODE + 48;
        g_assert_cmpint(guess(thread), ==, STEP_FAILED);
    }
}

static void test_jit_code_is_left_by_its_frame_pointers(void)
{
    Thread threads[] = { x86_thread("", 0), arm_thread(arm_nop, 4) };
    for (Thread *thread = threads; thread < threads + G_N_ELEMENTS(threads); thread++) {
        thread->registers.pc = JIT + 0x20;
        thread->registers.values[X86_RBP] = thread->registers.values[ARM_FP] = STACK + 16;
        thread->stack[2] = STACK + 48;
        thread->stack[3] = JIT + 0x80;
        thread->stack[7] = thread->after_other_call;
        assert_caller(guess(thread), thread, JIT + 0x80, STACK + 32);
        assert_caller(guess(thread), thread, thread->after_other_call, STACK + 64);
    }
}

static void test_arm_leaf_returns_through_the_link_register(void)
{
    Thread thread = arm_thread(arm_nop, 4);
    thread.registers.values[ARM_LR] = SIGNED(thread.after_call);
    assert_caller(guess(&thread), &thread, thread.after_call, STACK);
    g_assert_false(thread.registers.sp_is_guessed);
}

// The code is as the assembler encodes it. The caller's stack pointer is `depth` above the thread's.
static void assert_arm_frame(const uint32_t *code, size_t size, uint64_t depth, int link_slot)
{
    Thread thread = arm_thread(code, size);
    for (size_t slot = 0; slot < G_N_ELEMENTS(thread.stack); slot++)
        thread.stack[slot] = thread.after_other_call;
    thread.registers.values[ARM_LR] = thread.after_other_call;
    thread.registers.values[ARM_FP] = STACK + 8 * (link_slot - 1);
    *(link_slot < 0 ? &thread.registers.values[ARM_LR] : &thread.stack[link_slot]) =
        SIGNED(thread.after_call);
    assert_caller(guess(&thread), &thread, thread.after_call, STACK + depth);
    g_assert_false(thread.registers.sp_is_guessed);
}

static void test_arm_guess_reads_the_prologue(void)
{
    // stp x29, x30, [sp, #-48]!; mov x29, sp; stp d8, d9, [sp, #-16]!; ldp d8, d9, [sp], #16;
    // ldp x29, x30, [sp], #48; ret
    static const uint32_t pairs[] = {
        0xa9bd7bfd, 0x910003fd, 0x6dbf27e8, 0x6cc127e8, 0xa8c37bfd, 0xd65f03c0
    };
    assert_arm_frame(pairs, 0, 0, -1);
    assert_arm_frame(pairs, 4, 48, 1);
    assert_arm_frame(pairs, 12, 64, 3);
    assert_arm_frame(pairs, 16, 48, 1);
    assert_arm_frame(pairs, 20, 0, -1);
    assert_arm_frame(pairs, 24, 64, 3);

    // sub sp, sp, #64; str x30, [sp, #24]; str q0, [sp, #-16]!
    static const uint32_t singles[] = { 0xd10103ff, 0xf9000ffe, 0x3c9f0fe0 };
    assert_arm_frame(singles, 4, 64, -1);
    assert_arm_frame(singles, 12, 80, 5);

    // stp x29, x30, [sp, #-48]!; mov x29, sp; sub sp, sp, x0, which is 32
    static const uint32_t variable[] = { 0xa9bd7bfd, 0x910003fd, 0xcb2063ff };
    assert_arm_frame(variable, 12, 80, 5);
}

// The record does not say where its frame ends, so the caller's frame is found from the caller's own record.
static void test_arm_frame_record_leads_on_to_a_rule(void)
{
    Thread thread = arm_thread(arm_nop, 4);
    thread.registers.interrupted = false;
    thread.registers.values[ARM_FP] = STACK;
    thread.stack[0] = STACK + 48;
    thread.stack[1] = SIGNED(thread.after_call);
    thread.stack[7] = 0x5678;
    g_assert_cmpint(guess(&thread), ==, STEP_TO_CALLER);
    g_assert_cmphex(thread.registers.pc, ==, thread.after_call);
    assert_caller(step(&thread, (Recovery){ ARM_SP, 32 }, arm_record, 2), &thread, 0x5678, STACK + 80);
}

// In struct rt_sigframe, x0 follows 128 bytes of siginfo, 176 of ucontext and the fault's address.
static void test_arm_signal_frame(void)
{
    enum { X0 = (128 + 176 + 8) / 8 };
    static const uint32_t trampoline[] = { 0xd2801168, 0xd4000001 };
    Thread thread = arm_thread(trampoline, sizeof trampoline);
    thread.registers.pc = FUNCTION;
    thread.registers.interrupted = false;
    thread.stack[X0 + ARM_LR] = 0x5678;
    thread.stack[X0 + ARM_SP] = STACK + 0x1300;
    thread.stack[X0 + 32] = 0x1234;
    assert_caller(guess(&thread), &thread, 0x1234, STACK + 0x1300);
    g_assert_cmphex(thread.registers.values[ARM_LR], ==, 0x5678);
    g_assert_true(thread.registers.interrupted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/unwind/rule/x86", test_x86_rule_restores_saved_registers);
    g_test_add_func("/unwind/rule/bounds", test_a_step_past_the_copy_or_backwards_fails);
    g_test_add_func("/unwind/rule/plt", test_x86_plt_expression);
    g_test_add_func("/unwind/rule/bad-expressions", test_bad_expressions_fail);
    g_test_add_func("/unwind/rule/vfork", test_vfork_keeps_its_return_address_in_a_register);
    g_test_add_func("/unwind/rule/signed", test_arm_signature_is_taken_off);
    g_test_add_func("/unwind/guess/prologue", test_x86_guess_reads_the_prologue);
    g_test_add_func("/unwind/guess/evidence", test_x86_guess_prefers_a_call_of_the_function);
    g_test_add_func("/unwind/guess/no-call", test_no_guess_without_a_call);
    g_test_add_func("/unwind/guess/jit", test_jit_code_is_left_by_its_frame_pointers);
    g_test_add_func("/unwind/guess/leaf", test_arm_leaf_returns_through_the_link_register);
    g_test_add_func("/unwind/guess/arm-prologue", test_arm_guess_reads_the_prologue);
    g_test_add_func("/unwind/guess/frame-record", test_arm_frame_record_leads_on_to_a_rule);
    g_test_add_func("/unwind/guess/signal", test_arm_signal_frame);
    return g_test_run();
}
