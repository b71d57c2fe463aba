// Writing A64, and finding registers for the code that the translator adds. None of that changes the flags.
//
// The program keeps all its registers. Added code takes dead ones, and pushes others.
#pragma once

#include "inject/translator/backend.h"

enum { X16 = 16, X17, ZERO = 31 };

// Encodings whose operands are all 0.
enum {
    ADD_CONSTANT = 0x91000000,
    SUB_CONSTANT = 0xd1000000,
    ADD = 0x8b000000,
    SUB = 0xcb000000,
    EOR = 0xca000000,
    LOAD = 0xf9400000,
    STORE = 0xf9000000,
    LOAD_BYTE = 0x39400000,
    STORE_32 = 0xb9000000,
    LOAD_LITERAL = 0x58000000,
    JUMP = 0x14000000,
    JUMP_IF_ZERO = 0xb4000000,
    JUMP_UNLESS_ZERO = 0xb5000000,
    JUMP_TO_REGISTER = 0xd61f0000,
    PUSH_PAIR = 0xa98003e0,
    NOP = 0xd503201f,
    IS_64_BIT = 0x80000000,
};

static inline void put(Emitter *emitter, uint32_t word)
{
    *(uint32_t *)emitter->at = word;
    emitter->at += sizeof word;
}

static inline void put_registers(Emitter *emitter, uint32_t encoding, Register rd, Register rn, Register rm)
{
    put(emitter, encoding | rd | rn << 5 | rm << 16);
}

// Neither may be the stack pointer.
void put_move(Emitter *emitter, Register to, Register from);
void put_constant(Emitter *emitter, Register to, uint64_t value);
// Either may be the stack pointer. The constant has at most 24 bits.
void put_addition(Emitter *emitter, Register to, Register from, int64_t constant);
// `encoding` is a load or store with an unsigned offset.
void put_access(Emitter *emitter, uint32_t encoding, Register data, Register base, size_t offset);

// Adds to `base` what put_access() cannot reach of the offset, and returns the rest.
size_t put_approach(Emitter *emitter, Register base, size_t offset);
void put_thread(Emitter *emitter, Register to);

// Points the branch or literal load at `site` to `target`. False if it is out of reach.
bool aim(uint8_t *site, const uint8_t *target);

typedef struct {
    Register registers[SPILL_SLOTS];
    Borrowed borrowed;
} Scratch;

// How many of `count` would have to be pushed.
unsigned scratch_shortage(unsigned count, RegisterSet live);
// None is in `kept`. It marks what it has pushed as pending.
Scratch scratch_take(Emitter *emitter, unsigned count, RegisterSet live, RegisterSet kept);
// Pops what was pushed. The caller marks what follows.
void scratch_return(Emitter *emitter, const Scratch *scratch);
// For code that has had its effect.
void scratch_finish(Emitter *emitter, const Scratch *scratch);
// For code that has had none.
void scratch_abandon(Emitter *emitter, const Scratch *scratch);
