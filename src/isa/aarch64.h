// A64, group by group as chapter C4 of the Arm Architecture Reference Manual sorts its encodings.
#pragma once

#include "isa/blank.h"

// False if the word is in no group that has instructions.
bool aarch64_describe(uint32_t word, uint64_t address, unsigned sve_bytes, Instruction *instruction);

// The groups that have files of their own.
void aarch64_describe_memory(uint32_t word, Instruction *instruction);
void aarch64_describe_neon(uint32_t word, Instruction *instruction);
void aarch64_describe_sve(uint32_t word, unsigned sve_bytes, Instruction *instruction);

static inline uint32_t field(uint32_t word, unsigned high, unsigned low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline bool bit(uint32_t word, unsigned place)
{
    return word >> place & 1;
}

static inline int64_t signed_field(uint32_t word, unsigned high, unsigned low)
{
    return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

// A pattern spells a word from bit 31 down, and may stop early. A dot is any bit, and spaces are for the eye.
static inline bool matches(uint32_t word, const char *pattern)
{
    for (; *pattern; pattern++) {
        if (*pattern == ' ')
            continue;
        if (*pattern != '.' && (unsigned)(*pattern - '0') != word >> 31)
            return false;
        word <<= 1;
    }
    return true;
}

// Where the fields that name registers start. Number 31 is the stack pointer in some, and zero in the others.
enum { RD = 0, RN = 5, RA = 10, RM = 16 };

static inline Register or_sp(uint32_t word, unsigned low)
{
    return field(word, low + 4, low);
}

static inline Register or_zero(uint32_t word, unsigned low)
{
    return or_sp(word, low) == 31 ? REGISTER_NONE : or_sp(word, low);
}

static inline void reads(Instruction *instruction, Register one)
{
    instruction->read |= register_set_of(one);
}

static inline void writes(Instruction *instruction, Register one)
{
    instruction->written |= register_set_of(one);
}

static inline void updates(Instruction *instruction, Register one)
{
    reads(instruction, one);
    writes(instruction, one);
}

// For extensions that are not described: no user of the result may rely on any register.
static inline void updates_all(Instruction *instruction)
{
    instruction->read = instruction->written = 2 * register_set_of(REGISTER_FLAGS) - 1;
    instruction->masks_written = UINT16_MAX;
}

static inline Access *add_access(Instruction *instruction, Sum address, unsigned size, bool is_load)
{
    instruction->read |= sum_registers(&address);
    Access *access = &instruction->accesses[instruction->access_count++];
    *access = (Access){ .address = address, .size = size, .reads = is_load, .writes = !is_load };
    return access;
}

static inline Sum sum_relative(const Instruction *instruction, int64_t offset)
{
    Sum sum = sum_of(REGISTER_NONE, (int64_t)(instruction->address + (uint64_t)offset));
    sum.is_relative = true;
    return sum;
}

static inline Sum sum_indexed(Register base, Register index, unsigned shift)
{
    Sum sum = sum_of(base, 0);
    sum.index = index;
    sum.shift = shift;
    return sum;
}

// `bytes` is the vector's, or 0 for a scalar. Two flops a lane and more are always multiply-adds.
static inline void set_arithmetic(Instruction *instruction, unsigned lane_flops, Precision precision,
                                  unsigned bytes)
{
    instruction->vector_bytes = bytes;
    instruction->precision = precision;
    instruction->lane_bytes = 1U << precision;
    instruction->lanes = bytes ? bytes >> precision : 1;
    instruction->flops = lane_flops * instruction->lanes;
    instruction->is_fused = lane_flops >= 2;
}
