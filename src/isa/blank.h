// What the describers of both machines start from.
#pragma once

#include "isa/instruction.h"

static inline Sum sum_of(Register base, int64_t constant)
{
    return (Sum){ .constant = constant, .segment = REGISTER_NONE, .base = base, .index = REGISTER_NONE };
}

static inline Instruction instruction_blank(uint64_t address, unsigned length)
{
    return (Instruction){
        .address = address, .length = length, .assigned = REGISTER_NONE, .value = sum_of(REGISTER_NONE, 0)
    };
}

static inline void instruction_assign(Instruction *instruction, Register assigned, Sum value)
{
    instruction->assigned = assigned;
    instruction->value = value;
    instruction->written |= register_set_of(assigned);
    instruction->read |= sum_registers(&value);
}
