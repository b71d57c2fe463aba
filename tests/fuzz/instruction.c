#include "fuzz.h"

#include "isa/instruction.h"

static void check_accesses(const Instruction *instruction)
{
    g_assert_cmpuint(instruction->access_count, <=, INSTRUCTION_MOST_ACCESSES);
    for (unsigned i = 0; i < instruction->access_count; i++) {
        const Access *access = &instruction->accesses[i];
        g_assert_true(access->size && (access->reads || access->writes));
        g_assert_true(!access->is_masked ||
                      (instruction->mask_kind && access->size % instruction->lanes == 0));
        g_assert_cmpuint(sum_registers(&access->address) & ~instruction->read, ==, 0);
    }
}

// Whatever is still known after a step forwards and one back is as it was.
static void check_rewinding(const Instruction *instruction)
{
    RegisterFile before = { .known = ~(RegisterSet)0 };
    for (unsigned i = 0; i < REGISTER_LIMIT; i++)
        before.values[i] = 0x01234567U * (i + 1);
    RegisterFile after = before;
    registers_advance(&after, instruction);
    registers_rewind(&after, instruction);
    for (unsigned i = 0; i < REGISTER_LIMIT; i++)
        if (after.known & register_set_of(i))
            g_assert_cmphex(after.values[i], ==, before.values[i]);
    if (instruction_step(instruction))
        g_assert_true(after.known & register_set_of(instruction->assigned));
}

static void decode_all(const Decoder *decoder, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        Instruction instruction;
        if (!decoder_decode(decoder, bytes + at, size - at, -(uint64_t)at * 4, &instruction))
            continue;
        g_assert_true(instruction.length && instruction.length <= size - at);
        g_assert_true(!instruction.flops ||
                      (instruction.precision && instruction.flops % instruction.lanes == 0));
        check_accesses(&instruction);
        check_rewinding(&instruction);
    }
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static Decoder x86_64, aarch64;
    if (!x86_64.sve_bytes)
        g_assert_null(decoder_open(ISA_X86_64, 0, &x86_64));
    g_assert_null(decoder_open(ISA_AARCH64, 16 * (size % 16 + 1), &aarch64));
    decode_all(&x86_64, bytes, size);
    decode_all(&aarch64, bytes, size);
}

void fuzz_make_seeds(void)
{
    // vfmadd231pd with a mask, vgatherqps, push, rep movsb; then ldp, fmla of SVE, ld1d, incd.
    static const char code[] = "\x62\xf2\xed\x49\xb8\x4c\xd8\x01\xc4\xe2\x61\x93\x0c\x90\x50\xf3\xa4"
                               "\xfd\x7b\xc1\xa8\x20\x00\xe2\x65\x00\x40\xe1\xa5\xe0\xe3\xf0\x04";
    fuzz_seed(code, sizeof code - 1);
}
