#include "inject/translator/aarch64/assemble.h"

#include "inject/translator/aarch64/glue.h"
#include "isa/aarch64.h"

enum {
    MOVE = 0xaa0003e0,
    MOVE_ZERO = 0xd2800000,
    MOVE_KEEP = 0xf2800000,
    PAGE_ADDRESS = 0x90000000,
    READ_THREAD_POINTER = 0xd53bd040,
    // At sp, with room for an offset.
    PUSH = 0xf8000fe0,
    POP = 0xf84007e0,
    POP_PAIR = 0xa8c003e0,
};

// Not x18, which a platform may reserve, nor x29 and x30, which unwinding at a sample needs.
#define BORROWABLE ((RegisterSet)0x1ffbffff)

void put_move(Emitter *emitter, Register to, Register from)
{
    if (to != from)
        put_registers(emitter, MOVE, to, 0, from);
}

static bool fits(int64_t value, unsigned bits)
{
    return value >= -((int64_t)1 << (bits - 1)) && value < (int64_t)1 << (bits - 1);
}

void put_constant(Emitter *emitter, Register to, uint64_t value)
{
    int64_t pages = (int64_t)(value >> 12) - (int64_t)((uint64_t)emitter->at >> 12);
    if (value >> 32 && fits(pages, 21)) {
        put(emitter, PAGE_ADDRESS | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | to);
        put_addition(emitter, to, to, value & 0xfff);
        return;
    }
    uint32_t encoding = MOVE_ZERO;
    for (unsigned part = 0; part < 4; part++) {
        uint32_t bits = value >> 16 * part & 0xffff;
        if (bits || (!value && !part)) {
            put(emitter, encoding | part << 21 | bits << 5 | to);
            encoding = MOVE_KEEP;
        }
    }
}

void put_addition(Emitter *emitter, Register to, Register from, int64_t constant)
{
    uint32_t encoding = constant < 0 ? SUB_CONSTANT : ADD_CONSTANT,
             size = constant < 0 ? -constant : constant;
    if (size >> 12) {
        put_registers(emitter, encoding | 1 << 22 | size >> 12 << 10, to, from, 0);
        from = to;
    }
    if (size & 0xfff || to != from)
        put_registers(emitter, encoding | (size & 0xfff) << 10, to, from, 0);
}

void put_access(Emitter *emitter, uint32_t encoding, Register data, Register base, size_t offset)
{
    put_registers(emitter, encoding | offset >> (encoding >> 30) << 10, data, base, 0);
}

size_t put_approach(Emitter *emitter, Register base, size_t offset)
{
    enum { LONGEST_STEP = 0xfff000 };
    for (size_t pages = offset & ~(size_t)0xfff, step; pages; pages -= step) {
        step = pages < LONGEST_STEP ? pages : LONGEST_STEP;
        put_addition(emitter, base, base, step);
    }
    return offset & 0xfff;
}

void put_thread(Emitter *emitter, Register to)
{
    put(emitter, READ_THREAD_POINTER | to);
    put_access(emitter, LOAD, to, to, put_approach(emitter, to, thread_slot_offset));
}

bool aim(uint8_t *site, const uint8_t *target)
{
    uint32_t word = *(uint32_t *)site;
    bool is_jump = matches(word, ".00101"), tests_bit = matches(word, ".011011");
    unsigned bits = is_jump ? 26 : tests_bit ? 14 : 19, low = is_jump ? 0 : 5;
    int64_t words = (target - site) / 4;
    if (!fits(words, bits))
        return false;
    uint32_t mask = ((1U << bits) - 1) << low;
    __atomic_store_n((uint32_t *)site, (word & ~mask) | ((uint32_t)words << low & mask), __ATOMIC_RELAXED);
    return true;
}

unsigned scratch_shortage(unsigned count, RegisterSet live)
{
    for (RegisterSet dead = BORROWABLE & ~live; dead && count; dead &= dead - 1)
        count--;
    return count;
}

// The two that linkers' stubs use come first, as no loop waits for them; then the other temporaries.
static Register pick(RegisterSet among)
{
    RegisterSet temporaries = among & (register_set_of(18) - 1);
    return 63 - __builtin_clzll(temporaries ? temporaries : among);
}

Scratch scratch_take(Emitter *emitter, unsigned count, RegisterSet live, RegisterSet kept)
{
    Scratch scratch = { .borrowed = NOTHING_BORROWED };
    Register *spilled = scratch.borrowed.spilled;
    unsigned pushed = 0;
    for (unsigned i = 0; i < count; i++) {
        RegisterSet allowed = BORROWABLE & ~kept, dead = allowed & ~live;
        scratch.registers[i] = pick(dead ? dead : allowed);
        kept |= register_set_of(scratch.registers[i]);
        if (!dead)
            spilled[pushed++] = scratch.registers[i];
    }
    if (!pushed)
        return scratch;

    int stack = pushed > 2 ? -PAIR_BYTES - 16 : -PAIR_BYTES;
    scratch.borrowed.stack = stack;
    if (pushed == 1)
        put(emitter, PUSH | (stack & 0x1ff) << 12 | spilled[0]);
    else
        put(emitter, PUSH_PAIR | (stack / 8 & 0x7f) << 15 | spilled[1] << 10 | spilled[0]);
    if (pushed > 2) {
        emit_pending(emitter, (Borrowed){ { spilled[0], spilled[1], REGISTER_NONE }, stack });
        put_access(emitter, STORE, spilled[2], STACK_POINTER, 16);
    }
    emit_pending(emitter, scratch.borrowed);
    return scratch;
}

void scratch_return(Emitter *emitter, const Scratch *scratch)
{
    const Register *spilled = scratch->borrowed.spilled;
    int bytes = -scratch->borrowed.stack;
    if (spilled[2] != REGISTER_NONE)
        put_access(emitter, LOAD, spilled[2], STACK_POINTER, 16);
    if (spilled[1] != REGISTER_NONE)
        put(emitter, POP_PAIR | bytes / 8 << 15 | spilled[1] << 10 | spilled[0]);
    else if (spilled[0] != REGISTER_NONE)
        put(emitter, POP | bytes << 12 | spilled[0]);
}

void scratch_finish(Emitter *emitter, const Scratch *scratch)
{
    if (scratch->borrowed.stack)
        emit_done(emitter, scratch->borrowed);
    scratch_return(emitter, scratch);
}

void scratch_abandon(Emitter *emitter, const Scratch *scratch)
{
    scratch_return(emitter, scratch);
    if (scratch->borrowed.stack)
        emit_pending(emitter, NOTHING_BORROWED);
}
