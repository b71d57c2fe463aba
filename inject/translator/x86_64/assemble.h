// The few instructions that the translator adds, and registers to use in them.
#pragma once

#include "inject/translator/backend.h"

typedef uint32_t __attribute__((aligned(1), may_alias)) Unaligned32;
typedef uint64_t __attribute__((aligned(1), may_alias)) Unaligned64;

// Opcodes with a register and a register or memory. Those of two bytes start with 0x0f.
typedef enum {
    OP_ADD_TO = 0x01,
    OP_SUB = 0x2b,
    OP_LOAD_SIGNED = 0x63,
    OP_BYTE_GROUP = 0x80,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_STORE_CONSTANT = 0xc7,
    OP_UNARY_GROUP = 0xf7,
    OP_GROUP = 0xff,
    OP_LOAD_BYTE = 0x0fb6,
    OP_LOAD_HALF = 0x0fb7,
    WIDE = 0x10000, // added to any: it works on 64 bits
} Opcode;

// What stands for the register in a group.
enum { GROUP_INC = 0, GROUP_NOT = 2, GROUP_JUMP = 4, GROUP_PUSH = 6, GROUP_COMPARE = 7 };

enum { OP_JRCXZ = 0xe3, OP_JUMP = 0xe9, OP_SHORT_JUMP = 0xeb, CONDITION_NOT_EQUAL = 5, LINE_BYTES = 64 };

static inline void put_8(Emitter *emitter, unsigned value)
{
    *emitter->at++ = (uint8_t)value;
}

static inline void put_32(Emitter *emitter, uint64_t value)
{
    *(Unaligned32 *)emitter->at = (uint32_t)value;
    emitter->at += sizeof(uint32_t);
}

static inline void put_64(Emitter *emitter, uint64_t value)
{
    *(Unaligned64 *)emitter->at = value;
    emitter->at += sizeof(uint64_t);
}

static inline bool fits_32(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

static inline Sum sum_at(Register base, Register index, int64_t constant)
{
    return (Sum){ constant, REGISTER_NONE, base, index };
}

static inline Sum in_thread(size_t offset)
{
    return (Sum){ (int64_t)offset, REGISTER_GS, REGISTER_NONE, REGISTER_NONE };
}

// Whether put_memory() can say it from here.
bool is_in_reach(const Emitter *emitter, const Sum *address);
// A relative address must be the instruction's last field.
void put_memory(Emitter *emitter, unsigned opcode, unsigned first, Sum address);
void put_registers(Emitter *emitter, unsigned opcode, unsigned first, Register second);
// These leave the flags alone.
void put_constant(Emitter *emitter, Register to, uint64_t value);
void put_address(Emitter *emitter, Register to, Sum address);
void put_nops(Emitter *emitter, size_t bytes);
// The low 16 bits of a mask register.
void put_load_mask(Emitter *emitter, Register to, unsigned mask);
// Stores a ymm register, or with `is_evex` a zmm, in the thread.
void put_store_vector(Emitter *emitter, unsigned vector, bool is_evex, size_t offset);

// Returns the site. The opcode's bytes go from the highest, and are `size` many.
uint8_t *put_branch(Emitter *emitter, unsigned opcode, size_t size, const uint8_t *target, bool is_exit);

// Registers for added code. Those that are live are kept in the thread meanwhile.
typedef struct {
    Register registers[2];
    Borrowed borrowed;
} Loan;

#define FLAGS_ARE_LIVE(live) ((live)&register_set_of(REGISTER_FLAGS))

// It takes none of `needed`, and those that are `busy` last.
Loan borrow(Emitter *emitter, unsigned count, RegisterSet needed, RegisterSet live, RegisterSet busy);
// The instruction before this must be the one with the effect.
void give_back(Emitter *emitter, const Loan *loan);
void put_spill(Emitter *emitter, unsigned slot, Register spilled);
void put_unspill(Emitter *emitter, unsigned slot, Register spilled);

// branches.c. Maps the tables that added code reads.
bool tables_map(void);
// For each mask of 16 bits, how many of so many lanes are active. That is a power of 2.
const uint8_t *tables_active_lanes(unsigned lanes);
