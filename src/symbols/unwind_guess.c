#include "symbols/unwind_guess.h"

enum {
    WORD = 8,
    CALL_BYTES_MAX = 7,
    PROLOGUE_BYTES_MAX = 256,
    SEARCHED_SLOTS = 512,
    TRAMPOLINE_BYTES_MAX = 16,
};

typedef enum { RETURN_IMPLAUSIBLE, RETURN_TO_JIT, RETURN_AFTER_CALL, RETURN_AFTER_CALL_OF_FUNCTION } Evidence;

typedef struct {
    const CodeView *code;
    const StackCopy *stack;
    Registers *registers;
} Guess;

static const uint8_t *read_code(const CodeView *code, uint64_t address, size_t size)
{
    bool is_executable;
    return code->read(code->process, address, size, &is_executable);
}

static uint32_t load_u32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

// The length of `call *OPERAND`, FF /2, from its ModRM byte and the one after.
static int x86_indirect_call_length(uint8_t modrm, uint8_t sib)
{
    int mode = modrm >> 6, base = modrm & 7;
    bool has_sib = mode != 3 && base == 4;
    bool is_absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

// `end` points just after the instruction, which ends at `address`. `target` is set only for a direct call.
static bool x86_ends_in_call(const uint8_t *end, uint64_t address, uint64_t *target)
{
    if (end[-5] == 0xe8) {
        *target = address + (uint64_t)(int32_t)load_u32(end - 4);
        return true;
    }
    for (int length = 2; length <= CALL_BYTES_MAX; length++) {
        const uint8_t *call = end - length;
        if (call[0] == 0xff && (call[1] & 0x38) == 0x10 &&
            x86_indirect_call_length(call[1], length > 2 ? call[2] : 0) == length)
            return true;
    }
    return false;
}

static bool arm_ends_in_call(const uint8_t *end, uint64_t address, uint64_t *target)
{
    uint32_t instruction = load_u32(end - 4);
    if ((instruction & 0xfc000000) == 0x94000000) { // BL
        *target = address - 4 + (uint64_t)((int32_t)(instruction << 6) >> 4);
        return true;
    }
    return (instruction & 0xfefff000) == 0xd63f0000; // BLR, and its forms that authenticate
}

static Evidence weigh(const Guess *guess, uint64_t return_address)
{
    const CodeView *code = guess->code;
    Architecture architecture = guess->registers->architecture;
    uint64_t address = plain_code_address(architecture, return_address), target = 0;
    bool is_executable;
    const uint8_t *before =
        code->read(code->process, address - CALL_BYTES_MAX, CALL_BYTES_MAX, &is_executable);
    if (!before)
        return is_executable ? RETURN_TO_JIT : RETURN_IMPLAUSIBLE;
    if (!(architecture == ARCHITECTURE_X86_64 ? x86_ends_in_call : arm_ends_in_call)(before + CALL_BYTES_MAX,
                                                                                     address, &target))
        return RETURN_IMPLAUSIBLE;
    return code->function_size && target == code->function_start ? RETURN_AFTER_CALL_OF_FUNCTION
                                                                 : RETURN_AFTER_CALL;
}

bool code_may_follow_call(const CodeView *code, Architecture architecture, uint64_t address)
{
    return weigh(&(Guess){ code, .registers = &(Registers){ architecture } }, address) != RETURN_IMPLAUSIBLE;
}

static bool return_to(const Guess *guess, uint64_t return_address, uint64_t sp, Evidence needed)
{
    if (weigh(guess, return_address) < needed)
        return false;
    Registers *registers = guess->registers;
    registers->pc = plain_code_address(registers->architecture, return_address);
    registers->interrupted = false;
    registers->sp_is_guessed = registers->architecture == ARCHITECTURE_AARCH64;
    *registers_sp(registers) = sp;
    return true;
}

static uint64_t *frame_pointer(Registers *registers)
{
    return &registers->values[registers->architecture == ARCHITECTURE_X86_64 ? X86_RBP : ARM_FP];
}

// However the slot was found, a frame pointer that points just below it was saved there.
static bool return_through_slot(const Guess *guess, uint64_t slot, Evidence needed)
{
    uint64_t return_address, *pointer = frame_pointer(guess->registers);
    if (!stack_read(guess->stack, slot, &return_address) ||
        !return_to(guess, return_address, slot + WORD, needed))
        return false;
    if (*pointer + WORD == slot)
        stack_read(guess->stack, *pointer, pointer);
    return true;
}

static bool search_for_call_of_function(const Guess *guess)
{
    uint64_t sp = *registers_sp(guess->registers);
    for (uint64_t i = 0; guess->code->function_size && !guess->code->is_jit && i < SEARCHED_SLOTS; i++)
        if (return_through_slot(guess, sp + i * WORD, RETURN_AFTER_CALL_OF_FUNCTION))
            return true;
    return false;
}

static bool follow_frame_pointer(const Guess *guess)
{
    uint64_t pointer = *frame_pointer(guess->registers);
    return pointer >= *registers_sp(guess->registers) && pointer % WORD == 0 &&
           return_through_slot(guess, pointer + WORD, RETURN_TO_JIT);
}

// The instructions from the function's start up to where it is now, or the first of them.
static const uint8_t *read_prologue(const Guess *guess, size_t *size)
{
    *size = MIN(guess->registers->pc - guess->code->function_start, PROLOGUE_BYTES_MAX);
    return guess->code->function_size ? read_code(guess->code, guess->code->function_start, *size) : NULL;
}

typedef struct {
    uint64_t depth;    // of the stack below the return address
    uint64_t rbp_at;   // the depth at which rbp is saved, or 0
    bool sets_pointer; // mov %rsp,%rbp
} X86Prologue;

static X86Prologue x86_analyse(const Guess *guess)
{
    X86Prologue prologue = { 0 };
    size_t left;
    const uint8_t *at = read_prologue(guess, &left);
    for (size_t length; at && left; at += length, left -= length) {
        if (left >= (length = 4) && memcmp(at, "\xf3\x0f\x1e\xfa", 4) == 0) // endbr64
            continue;
        if (left >= (length = 1 + (*at == 0x41)) && (at[length - 1] & 0xf8) == 0x50) { // push
            prologue.depth += WORD;
            if (*at == 0x55)
                prologue.rbp_at = prologue.depth;
        } else if (left >= (length = 3) && memcmp(at, "\x48\x89\xe5", 3) == 0) {
            prologue.sets_pointer = prologue.rbp_at == WORD && prologue.depth == WORD;
        } else if (left >= (length = 4) && memcmp(at, "\x48\x83\xec", 3) == 0) { // sub $imm8,%rsp
            prologue.depth += at[3];
        } else if (left >= (length = 7) && memcmp(at, "\x48\x81\xec", 3) == 0) { // sub $imm32,%rsp
            prologue.depth += load_u32(at + 3);
        } else {
            break;
        }
    }
    return prologue;
}

static bool x86_guess_in_file(const Guess *guess)
{
    Registers *registers = guess->registers;
    const uint8_t *next = registers->interrupted ? read_code(guess->code, registers->pc, 1) : NULL;
    X86Prologue prologue = next && *next == 0xc3 ? (X86Prologue){ 0 } : x86_analyse(guess); // ret
    if (prologue.sets_pointer && follow_frame_pointer(guess))
        return true;

    // A slot may hold what an earlier call left there, so a call of this very function counts for more.
    uint64_t slot = *registers_sp(registers) + prologue.depth;
    bool may_be_slot = registers->interrupted || prologue.depth;
    if (!return_through_slot(guess, slot, RETURN_AFTER_CALL_OF_FUNCTION) &&
        !search_for_call_of_function(guess) &&
        !(may_be_slot && return_through_slot(guess, slot, RETURN_AFTER_CALL)))
        return follow_frame_pointer(guess);
    if (prologue.rbp_at)
        stack_read(guess->stack, *registers_sp(registers) - WORD - prologue.rbp_at,
                   &registers->values[X86_RBP]);
    return true;
}

static bool x86_guess(const Guess *guess)
{
    const CodeView *code = guess->code;
    if (!code->is_jit)
        return x86_guess_in_file(guess);

    uint64_t sp = *registers_sp(guess->registers);
    if (code->function_size && guess->registers->pc == code->function_start)
        return return_through_slot(guess, sp, RETURN_TO_JIT);
    // Python's trampolines, and any function so small, take one word of stack or none.
    if (code->function_size && code->function_size <= TRAMPOLINE_BYTES_MAX &&
        (return_through_slot(guess, sp + WORD * !guess->registers->interrupted, RETURN_AFTER_CALL) ||
         return_through_slot(guess, sp + WORD, RETURN_AFTER_CALL)))
        return true;
    return follow_frame_pointer(guess) ||
           (guess->registers->interrupted && return_through_slot(guess, sp, RETURN_AFTER_CALL));
}

static bool arm_is_signal_return(const uint8_t code[static 8])
{
    return load_u32(code) == 0xd2801168 && load_u32(code + 4) == 0xd4000001; // mov x8, #139; svc #0
}

// The kernel's struct rt_sigframe has x0 to x30, sp and pc in a row.
static bool arm_leave_signal_frame(const Guess *guess)
{
    enum { REGISTERS_OFFSET = 312 };
    Registers *registers = guess->registers;
    const uint8_t *next = read_code(guess->code, registers->pc, 8);
    uint64_t saved = *registers_sp(registers) + REGISTERS_OFFSET;
    if (!next || !arm_is_signal_return(next) ||
        !stack_read(guess->stack, saved + REGISTER_COUNT * WORD, &registers->pc))
        return false;
    for (uint64_t number = 0; number < REGISTER_COUNT; number++)
        stack_read(guess->stack, saved + number * WORD, &registers->values[number]);
    registers->interrupted = true;
    registers->sp_is_guessed = false;
    return true;
}

// Depths are below the caller's stack pointer.
typedef struct {
    int64_t depth;
    int64_t link_at;    // the depth at which x30 is saved, or 0
    int64_t pointer_at; // the same for x29
    bool is_lost;       // sp has moved by an unknown amount
} ArmFrame;

static int64_t signed_field(uint32_t instruction, int lowest_bit, int bits)
{
    return (int32_t)(instruction << (32 - lowest_bit - bits)) >> (32 - bits);
}

static void arm_note_store(ArmFrame *frame, uint32_t number, int64_t depth)
{
    if (number == ARM_LR && !frame->link_at)
        frame->link_at = depth;
    if (number == ARM_FP && !frame->pointer_at)
        frame->pointer_at = depth;
}

// The encodings are from section C4.1 of the Arm Architecture Reference Manual.
static void arm_follow(ArmFrame *frame, uint32_t instruction)
{
    uint32_t first = instruction & 31;
    if ((instruction & 0x3a0003e0) == 0x280003e0) { // ldp or stp, on sp
        bool is_vector = instruction >> 26 & 1, is_indexed = instruction >> 23 & 1;
        int64_t offset = signed_field(instruction, 15, 7) * (4 << (instruction >> (31 - is_vector)));
        if ((instruction & 0xff400000) == 0xa9000000) { // stp of x registers
            arm_note_store(frame, first, frame->depth - offset);
            arm_note_store(frame, instruction >> 10 & 31, frame->depth - offset - WORD);
        }
        frame->depth -= is_indexed ? offset : 0;
    } else if ((instruction & 0x3b2007e0) == 0x380007e0) { // ldr or str, indexed on sp
        frame->depth -= signed_field(instruction, 12, 9);
        if ((instruction & 0xffe00c00) == 0xf8000c00) // str of an x register, pre-indexed
            arm_note_store(frame, first, frame->depth);
    } else if ((instruction & 0xffc003e0) == 0xf90003e0) { // str of an x register, at an offset from sp
        arm_note_store(frame, first, frame->depth - (int64_t)(instruction >> 10 & 0xfff) * WORD);
    } else if ((instruction & 0xbf8003ff) == 0x910003ff) { // add or sub sp, sp, #N
        int64_t amount = (instruction >> 10 & 0xfff) << (instruction >> 22 & 1) * 12;
        frame->depth += instruction >> 30 & 1 ? amount : -amount;
    } else {
        frame->is_lost |=
            (instruction & 0xbf80001f) == 0x9100001f || // mov, add or sub, from another register
            (instruction & 0xbfe0001f) == 0x8b20001f || // add or sub of a register
            (instruction & 0xff80001f) == 0x9200001f;   // and
    }
}

static bool arm_is_return(uint32_t instruction)
{
    return (instruction & 0xfffff000) == 0xd65f0000; // and its forms that authenticate
}

// Code after a return or a jump is reached from the function's body, where its frame is deepest.
static ArmFrame arm_analyse(const Guess *guess)
{
    const Registers *registers = guess->registers;
    const uint8_t *next = registers->interrupted ? read_code(guess->code, registers->pc, 4) : NULL;
    if (next && arm_is_return(load_u32(next)))
        return (ArmFrame){ 0 };

    size_t size;
    const uint8_t *code = read_prologue(guess, &size);
    ArmFrame frame = { 0 }, deepest = { 0 };
    for (size_t at = 0; code && at + 4 <= size; at += 4) {
        uint32_t instruction = load_u32(code + at);
        if (arm_is_return(instruction) || (instruction & 0xfc000000) == 0x14000000) // b
            return deepest;
        arm_follow(&frame, instruction);
        if (frame.depth >= deepest.depth)
            deepest = frame;
    }
    return size < PROLOGUE_BYTES_MAX ? frame : deepest;
}

// A function that has not saved the link register, or has given up its frame again, returns through it.
static bool arm_return_by_frame(const Guess *guess, ArmFrame frame)
{
    Registers *registers = guess->registers;
    uint64_t caller_sp = *registers_sp(registers) + (uint64_t)frame.depth;
    uint64_t link = plain_code_address(ARCHITECTURE_AARCH64, registers->values[ARM_LR]);
    if (frame.link_at && frame.link_at <= frame.depth) {
        if (frame.is_lost || !stack_read(guess->stack, caller_sp - (uint64_t)frame.link_at, &link))
            return false;
    } else if (!registers->interrupted || link - guess->code->function_start < guess->code->function_size) {
        return false;
    }
    if (frame.depth < 0 || !return_to(guess, link, caller_sp, RETURN_AFTER_CALL))
        return false;
    if (frame.pointer_at && frame.pointer_at <= frame.depth && !frame.is_lost)
        stack_read(guess->stack, caller_sp - (uint64_t)frame.pointer_at, &registers->values[ARM_FP]);
    registers->sp_is_guessed = frame.is_lost;
    return true;
}

// The frame pointer shows where the frame record is, and the prologue how far above that the frame ends.
static bool arm_return_by_record(const Guess *guess, ArmFrame frame)
{
    Registers *registers = guess->registers;
    uint64_t record = registers->values[ARM_FP];
    if (!follow_frame_pointer(guess))
        return false;
    if (frame.link_at > 0 && frame.pointer_at == frame.link_at + WORD) {
        *registers_sp(registers) = record + (uint64_t)frame.pointer_at;
        registers->sp_is_guessed = false;
    }
    return true;
}

static bool arm_guess(const Guess *guess)
{
    if (guess->code->is_jit)
        return follow_frame_pointer(guess) || arm_return_by_frame(guess, (ArmFrame){ 0 });
    ArmFrame frame = arm_analyse(guess);
    frame.is_lost |= guess->registers->sp_is_guessed;
    return arm_leave_signal_frame(guess) || arm_return_by_frame(guess, frame) ||
           arm_return_by_record(guess, frame) || search_for_call_of_function(guess);
}

StepResult unwind_guess(const CodeView *code, const StackCopy *stack, Registers *registers)
{
    Guess guess = { code, stack, registers };
    bool found = registers->architecture == ARCHITECTURE_X86_64 ? x86_guess(&guess) : arm_guess(&guess);
    return found ? STEP_TO_CALLER : STEP_FAILED;
}
