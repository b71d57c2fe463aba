#include "inject/translator/x86_64/assemble.h"

#include "inject/translator/memory.h"

enum { PREFIX_FS = 0x64, PREFIX_GS = 0x65, PREFIX_32_BIT = 0x67, GENERAL_REGISTERS = 16 };
enum { PREFIX_VEX = 0xc5, PREFIX_EVEX = 0x62 };
enum { MOD_BARE = 0x00, MOD_8 = 0x40, MOD_32 = 0x80, MOD_REGISTER = 0xc0 };

static unsigned high_bit(unsigned number)
{
    return number != REGISTER_NONE && number & 8;
}

static void put_opcode(Emitter *emitter, unsigned opcode, unsigned first, Register index, Register base)
{
    unsigned rex = (opcode & WIDE ? 8 : 0) | high_bit(first) << 2 | high_bit(index) << 1 | high_bit(base);
    if (rex)
        put_8(emitter, 0x40 | rex);
    if (opcode & 0xff00)
        put_8(emitter, opcode >> 8);
    put_8(emitter, opcode);
}

bool is_in_reach(const Emitter *emitter, const Sum *address)
{
    uint64_t distance = (uint64_t)address->constant - (uint64_t)emitter->at;
    if (address->is_relative)
        return fits_32(distance) && fits_32(distance - INSTRUCTION_MOST_BYTES);
    return fits_32((uint64_t)address->constant);
}

void put_memory(Emitter *emitter, unsigned opcode, unsigned first, Sum address)
{
    if (address.segment != REGISTER_NONE)
        put_8(emitter, address.segment == REGISTER_FS ? PREFIX_FS : PREFIX_GS);
    if (address.is_32_bit)
        put_8(emitter, PREFIX_32_BIT);
    put_opcode(emitter, opcode, first, address.index, address.base);
    unsigned middle = (first & 7) << 3;
    if (address.is_relative) {
        put_8(emitter, MOD_BARE | middle | RBP);
        put_32(emitter, (uint64_t)address.constant - (uint64_t)emitter->at - sizeof(uint32_t));
        return;
    }
    bool has_base = address.base != REGISTER_NONE, has_index = address.index != REGISTER_NONE;
    unsigned base = has_base ? address.base & 7 : RBP;
    unsigned mod = !has_base ? MOD_BARE : address.constant == (int8_t)address.constant ? MOD_8 : MOD_32;
    bool has_sib = has_index || !has_base || base == RSP;
    put_8(emitter, mod | middle | (has_sib ? RSP : base));
    if (has_sib)
        put_8(emitter, (has_index ? address.shift << 6 | (address.index & 7) << 3 : RSP << 3) | base);
    if (mod == MOD_8)
        put_8(emitter, (unsigned)address.constant);
    else
        put_32(emitter, (uint64_t)address.constant);
}

void put_registers(Emitter *emitter, unsigned opcode, unsigned first, Register second)
{
    put_opcode(emitter, opcode, first, REGISTER_NONE, second);
    put_8(emitter, MOD_REGISTER | (first & 7) << 3 | (second & 7));
}

void put_constant(Emitter *emitter, Register to, uint64_t value)
{
    put_opcode(emitter, WIDE | (0xb8 + (to & 7)), 0, REGISTER_NONE, to);
    put_64(emitter, value);
}

void put_address(Emitter *emitter, Register to, Sum address)
{
    address.segment = REGISTER_NONE;
    if (is_in_reach(emitter, &address))
        put_memory(emitter, WIDE | OP_LEA, to, address);
    else
        put_constant(emitter, to, (uint64_t)address.constant);
}

// kmovw
void put_load_mask(Emitter *emitter, Register to, unsigned mask)
{
    put_8(emitter, PREFIX_VEX);
    put_8(emitter, !high_bit(to) << 7 | 0x78);
    put_8(emitter, 0x93);
    put_8(emitter, MOD_REGISTER | (to & 7) << 3 | mask);
}

// vmovdqu, or vmovdqu64
void put_store_vector(Emitter *emitter, unsigned vector, bool is_evex, size_t offset)
{
    unsigned is_low = !high_bit(vector) << 7;
    put_8(emitter, PREFIX_GS);
    if (is_evex) {
        put_32(emitter, PREFIX_EVEX | (is_low | !(vector & 16) << 4 | 0x61) << 8 | 0x48fe << 16);
    } else {
        put_8(emitter, PREFIX_VEX);
        put_8(emitter, is_low | 0x7e);
    }
    put_memory(emitter, 0x7f, vector & 7, sum_at(REGISTER_NONE, REGISTER_NONE, (int64_t)offset));
}

// The forms that Intel's manual recommends.
void put_nops(Emitter *emitter, size_t bytes)
{
    static const uint8_t nops[][9] = {
        { 0x90 },
        { 0x66, 0x90 },
        { 0x0f, 0x1f },
        { 0x0f, 0x1f, 0x40 },
        { 0x0f, 0x1f, 0x44 },
        { 0x66, 0x0f, 0x1f, 0x44 },
        { 0x0f, 0x1f, 0x80 },
        { 0x0f, 0x1f, 0x84 },
        { 0x66, 0x0f, 0x1f, 0x84 },
    };
    for (size_t size; bytes; bytes -= size, emitter->at += size) {
        size = bytes < sizeof *nops ? bytes : sizeof *nops;
        memory_copy(emitter->at, nops[size - 1], size);
    }
}

// Another CPU sees a change whole only if it lies within one cache line.
uint8_t *put_branch(Emitter *emitter, unsigned opcode, size_t size, const uint8_t *target, bool is_exit)
{
    size_t left = LINE_BYTES - (uint64_t)(emitter->at + size) % LINE_BYTES;
    if (is_exit && left < sizeof(uint32_t))
        put_nops(emitter, left);
    while (size--)
        put_8(emitter, opcode >> 8 * size);
    uint8_t *site = emitter->at;
    put_32(emitter, target ? (uint64_t)(target - site) - sizeof(uint32_t) : 0);
    return site;
}

bool backend_link(uint8_t *site, const uint8_t *target)
{
    uint64_t distance = (uint64_t)target - (uint64_t)site - sizeof(uint32_t);
    if (fits_32(distance))
        *(volatile Unaligned32 *)site = (uint32_t)distance;
    return fits_32(distance);
}

void put_spill(Emitter *emitter, unsigned slot, Register spilled)
{
    put_memory(emitter, WIDE | OP_STORE, spilled, in_thread(THREAD_SPILLS + slot * sizeof(uint64_t)));
}

void put_unspill(Emitter *emitter, unsigned slot, Register spilled)
{
    put_memory(emitter, WIDE | OP_LOAD, spilled, in_thread(THREAD_SPILLS + slot * sizeof(uint64_t)));
}

static bool has_spills(const Loan *loan)
{
    return loan->borrowed.spilled[0] != REGISTER_NONE || loan->borrowed.spilled[1] != REGISTER_NONE;
}

Loan borrow(Emitter *emitter, unsigned count, RegisterSet needed, RegisterSet live, RegisterSet busy)
{
    Loan loan = { .borrowed = NOTHING_BORROWED };
    RegisterSet choice = (((RegisterSet)1 << GENERAL_REGISTERS) - 1) & ~needed & ~register_set_of(RSP);
    for (unsigned i = 0; i < count; i++) {
        RegisterSet best = choice & ~live ? choice & ~live : choice & ~busy ? choice & ~busy : choice;
        Register taken = loan.registers[i] = (Register)(63 - __builtin_clzll(best));
        choice &= ~register_set_of(taken);
        if (live & register_set_of(taken))
            put_spill(emitter, i, loan.borrowed.spilled[i] = taken);
    }
    if (has_spills(&loan))
        emit_pending(emitter, loan.borrowed);
    return loan;
}

void give_back(Emitter *emitter, const Loan *loan)
{
    if (has_spills(loan))
        emit_done(emitter, loan->borrowed);
    for (unsigned i = 0; i < sizeof loan->registers; i++)
        if (loan->borrowed.spilled[i] != REGISTER_NONE)
            put_unspill(emitter, i, loan->registers[i]);
}
