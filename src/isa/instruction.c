#include "isa/instruction.h"

bool sum_evaluate(const Sum *sum, const RegisterFile *registers, uint64_t *value)
{
    if (sum_registers(sum) & ~registers->known)
        return false;
    uint64_t total = (uint64_t)sum->constant;
    if (sum->base != REGISTER_NONE)
        total += registers->values[sum->base];
    if (sum->index != REGISTER_NONE) {
        uint64_t index = registers->values[sum->index];
        if (sum->extension != EXTEND_NONE)
            index = sum->extension == EXTEND_SIGNED_32 ? (uint64_t)(int32_t)index : (uint32_t)index;
        total += index << sum->shift;
    }
    if (sum->is_32_bit)
        total = (uint32_t)total;
    *value = total + (sum->segment == REGISTER_NONE ? 0 : registers->values[sum->segment]);
    return true;
}

void registers_advance(RegisterFile *registers, const Instruction *instruction)
{
    uint64_t value;
    bool known =
        instruction->assigned != REGISTER_NONE && sum_evaluate(&instruction->value, registers, &value);
    registers->known &= ~instruction->written;
    if (known) {
        registers->values[instruction->assigned] = value;
        registers->known |= register_set_of(instruction->assigned);
    }
}

// A 32-bit addition loses the upper half, which compilers have left zero wherever the whole is used.
void registers_rewind(RegisterFile *registers, const Instruction *instruction)
{
    Register assigned = instruction->assigned;
    bool was_known = registers->known & register_set_of(assigned);
    registers->known &= ~instruction->written;

    Sum added = instruction->value;
    added.base = REGISTER_NONE;
    uint64_t step;
    if (!was_known || instruction->value.base != assigned || !sum_evaluate(&added, registers, &step))
        return;
    uint64_t before = registers->values[assigned] - step;
    registers->values[assigned] = added.is_32_bit ? (uint32_t)before : before;
    registers->known |= register_set_of(assigned);
}
