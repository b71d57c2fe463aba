// Integer instructions, branches and system instructions.
#include "isa/aarch64.h"

static bool is_64_bit(uint32_t word)
{
    return bit(word, 31);
}

static void assign(uint32_t word, Register target, Sum sum, Instruction *instruction)
{
    sum.is_32_bit = !is_64_bit(word);
    instruction->read |= sum_registers(&sum);
    if (target != REGISTER_NONE)
        instruction_assign(instruction, target, sum);
}

static void describe_relative_address(uint32_t word, Instruction *instruction)
{
    int64_t offset = signed_field(word, 23, 5) * 4 + field(word, 30, 29);
    if (bit(word, 31)) // adrp
        offset = offset * 4096 - (int64_t)(instruction->address % 4096);
    if (or_zero(word, RD) != REGISTER_NONE)
        instruction_assign(instruction, or_zero(word, RD), sum_relative(instruction, offset));
}

// With flags, as in `cmp`, register 31 is no target.
static Register target_or_flags(uint32_t word, bool sets_flags, Instruction *instruction)
{
    if (sets_flags)
        writes(instruction, REGISTER_FLAGS);
    return sets_flags ? or_zero(word, RD) : or_sp(word, RD);
}

static void describe_move_wide(uint32_t word, Instruction *instruction)
{
    uint64_t value = (uint64_t)field(word, 20, 5) << 16 * field(word, 22, 21);
    if (field(word, 30, 29) == 3) // movk
        updates(instruction, or_zero(word, RD));
    else
        assign(word, or_zero(word, RD), sum_of(REGISTER_NONE, (int64_t)(bit(word, 30) ? value : ~value)),
               instruction);
}

// Of the bit-field moves, lsl, sxtw, and sbfiz and ubfiz of 32 bits, are how indices are scaled.
static void describe_bit_field(uint32_t word, Instruction *instruction)
{
    unsigned width = is_64_bit(word) ? 64 : 32, rotation = field(word, 21, 16), top = field(word, 15, 10);
    bool is_unsigned = bit(word, 30), keeps_rest = bit(word, 29);
    Sum sum = sum_indexed(REGISTER_NONE, or_zero(word, RN), (width - rotation) % width);
    bool is_shift = is_unsigned && top + 1 == rotation;
    bool widens = width == 64 && top == 31 && (rotation == 0 || rotation > 31);
    if (widens && !is_shift)
        sum.extension = is_unsigned ? EXTEND_UNSIGNED_32 : EXTEND_SIGNED_32;
    if (keeps_rest)
        reads(instruction, or_zero(word, RD));
    else if (is_shift || widens)
        assign(word, or_zero(word, RD), sum, instruction);
    reads(instruction, or_zero(word, RN));
    writes(instruction, or_zero(word, RD));
}

static void describe_immediate(uint32_t word, Instruction *instruction)
{
    switch (field(word, 25, 23)) {
    case 0:
    case 1:
        describe_relative_address(word, instruction);
        break;
    case 2: { // add, sub
        int64_t constant = field(word, 21, 10) << 12 * bit(word, 22);
        assign(word, target_or_flags(word, bit(word, 29), instruction),
               sum_of(or_sp(word, RN), bit(word, 30) ? -constant : constant), instruction);
        break;
    }
    case 3: // addg and subg; minima and maxima
        reads(instruction, bit(word, 22) ? or_zero(word, RN) : or_sp(word, RN));
        writes(instruction, bit(word, 22) ? or_zero(word, RD) : or_sp(word, RD));
        break;
    case 4: // and, orr, eor, ands
        reads(instruction, or_zero(word, RN));
        writes(instruction, target_or_flags(word, field(word, 30, 29) == 3, instruction));
        break;
    case 5:
        describe_move_wide(word, instruction);
        break;
    case 6:
        describe_bit_field(word, instruction);
        break;
    default: // extr
        reads(instruction, or_zero(word, RN));
        reads(instruction, or_zero(word, RM));
        writes(instruction, or_zero(word, RD));
    }
}

static void describe_extended_addition(uint32_t word, Instruction *instruction)
{
    Register target = target_or_flags(word, bit(word, 29), instruction);
    Sum sum = sum_indexed(or_sp(word, RN), or_zero(word, RM), field(word, 12, 10));
    unsigned index_size = field(word, 14, 13);
    if (index_size == 2)
        sum.extension = bit(word, 15) ? EXTEND_SIGNED_32 : EXTEND_UNSIGNED_32;
    if (!bit(word, 30) && index_size >= 2)
        assign(word, target, sum, instruction);
    instruction->read |= sum_registers(&sum);
    writes(instruction, target);
}

static void describe_one_source(uint32_t word, Instruction *instruction)
{
    bool authenticates = field(word, 20, 16) == 1;
    if (authenticates && bit(word, 15)) {
        updates_all(instruction);
    } else if (authenticates) {
        updates(instruction, or_zero(word, RD));
        reads(instruction, field(word, 14, 13) ? REGISTER_NONE : or_sp(word, RN));
    } else {
        reads(instruction, or_zero(word, RN));
        writes(instruction, or_zero(word, RD));
    }
}

// The usual form, Rd = Rn op Rm.
static void describe_two_sources(uint32_t word, Instruction *instruction)
{
    reads(instruction, or_zero(word, RN));
    reads(instruction, or_zero(word, RM));
    writes(instruction, or_zero(word, RD));
    bool sets_flags = bit(word, 29);
    Sum sum = sum_indexed(or_zero(word, RN), or_zero(word, RM), field(word, 15, 10));
    if (field(word, 28, 24) == 0x0a) { // logical
        sets_flags = field(word, 30, 29) == 3;
        if (matches(word, ".0101010 000..... 00000011 111")) // mov
            assign(word, or_zero(word, RD), sum_of(sum.index, 0), instruction);
    } else if (field(word, 28, 24) == 0x0b) {
        if (!bit(word, 30) && !field(word, 23, 22)) // add, with no shift or one to the left
            assign(word, or_zero(word, RD), sum, instruction);
    } else if (bit(word, 24)) { // madd and its kin, of which smulh and umulh add nothing
        reads(instruction, field(word, 22, 21) == 2 ? REGISTER_NONE : or_zero(word, RA));
    } else if (field(word, 23, 21) != 6) { // with carry, or conditional
        reads(instruction, REGISTER_FLAGS);
    } else if (matches(word, "1..11010 110..... 000.0.") || field(word, 15, 10) == 12) { // tags; pacga
        updates(instruction, REGISTER_AARCH64_SP);
    }
    if (sets_flags)
        writes(instruction, REGISTER_FLAGS);
}

static void describe_register(uint32_t word, Instruction *instruction)
{
    unsigned group = field(word, 28, 21);
    if ((group & 0xf9) == 0x59) {
        describe_extended_addition(word, instruction);
    } else if (group == 0xd6 && bit(word, 30)) {
        describe_one_source(word, instruction);
    } else if (group == 0xd2 || (group == 0xd0 && field(word, 15, 10))) { // ccmp; rmif, setf8
        reads(instruction, or_zero(word, RN));
        reads(instruction, group == 0xd2 && !bit(word, 11) ? or_zero(word, RM) : REGISTER_NONE);
        updates(instruction, REGISTER_FLAGS);
    } else {
        describe_two_sources(word, instruction);
    }
}

static void describe_hint(unsigned number, Instruction *instruction)
{
    if (number == 7 || (number >= 24 && number < 32)) { // xpaclri; paciasp and its kin
        updates(instruction, REGISTER_AARCH64_LINK);
        reads(instruction, number != 7 && number % 2 ? REGISTER_AARCH64_SP : REGISTER_NONE);
    } else if (number >= 8 && number < 16) { // pacia1716 and its kin
        updates(instruction, 17);
        reads(instruction, 16);
    } else if (number == 40) { // chkfeat
        updates(instruction, 16);
    }
}

static void describe_system(uint32_t word, Instruction *instruction)
{
    enum { HINT = 0xd503201f, CFINV = 0xd500401f, DC_ZVA = 0xd50b7420, NZCV = 0x1b4200 };
    // The block that DCZID_EL0 gives on Arm's and HiSilicon's servers.
    enum { ZEROED_BYTES = 64 };
    bool is_read = bit(word, 21);
    if ((word & ~0xfe0U) == HINT)
        describe_hint(field(word, 11, 5), instruction);
    else if ((word & ~0x60U) == CFINV)
        updates(instruction, REGISTER_FLAGS);
    else if ((word & ~31U) == DC_ZVA)
        add_access(instruction, sum_of(or_zero(word, RD), 0), ZEROED_BYTES, false);
    else
        (is_read ? writes : reads)(instruction, or_zero(word, RD));
    if ((word & 0x1fffe0) == NZCV)
        (is_read ? reads : writes)(instruction, REGISTER_FLAGS);
}

static void describe_indirect(uint32_t word, Instruction *instruction)
{
    static const Flow flows[] = { FLOW_INDIRECT_JUMP, FLOW_INDIRECT_CALL, FLOW_RETURN, FLOW_TRAP };
    instruction->flow = bit(word, 23) ? FLOW_TRAP : flows[field(word, 22, 21)];
    reads(instruction, or_zero(word, RN));
    if (bit(word, 24)) { // braa, with a modifier
        reads(instruction, or_sp(word, RD));
    } else if (bit(word, 11) && instruction->flow == FLOW_RETURN) { // retaa
        reads(instruction, REGISTER_AARCH64_LINK);
        reads(instruction, REGISTER_AARCH64_SP);
    }
}

static void describe_direct(Flow flow, int64_t words, Register tested, Instruction *instruction)
{
    instruction->flow = flow;
    instruction->target = instruction->address + (uint64_t)words * 4;
    reads(instruction, tested);
}

static void describe_system_call(Instruction *instruction)
{
    instruction->flow = FLOW_SYSTEM_CALL;
    instruction->read = 0x3f | register_set_of(8); // Linux's convention
    writes(instruction, 0);
}

static bool describe_control(uint32_t word, Instruction *instruction)
{
    if (matches(word, ".00101"))
        describe_direct(bit(word, 31) ? FLOW_CALL : FLOW_JUMP, signed_field(word, 25, 0), REGISTER_NONE,
                        instruction);
    else if (matches(word, "01010100")) // b.cond, of which the last two conditions always hold
        describe_direct(field(word, 3, 1) == 7 ? FLOW_JUMP : FLOW_BRANCH, signed_field(word, 23, 5),
                        REGISTER_FLAGS, instruction);
    else if (matches(word, ".01101")) // cbz, tbz
        describe_direct(FLOW_BRANCH, signed_field(word, bit(word, 25) ? 18 : 23, 5), or_zero(word, RD),
                        instruction);
    else if (matches(word, "1101011. ...11111"))
        describe_indirect(word, instruction);
    else if (matches(word, "11010101 00"))
        describe_system(word, instruction);
    else if (matches(word, "11010100 000..... ........ ...00001"))
        describe_system_call(instruction);
    else if (matches(word, "11010100"))
        instruction->flow = FLOW_TRAP;
    else
        return false;
    if (instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL)
        instruction_assign(instruction, REGISTER_AARCH64_LINK, sum_relative(instruction, 4));
    return true;
}

bool aarch64_describe(uint32_t word, uint64_t address, unsigned sve_bytes, Instruction *instruction)
{
    *instruction = instruction_blank(address, 4);
    unsigned group = field(word, 28, 25);
    if (group >> 1 == 5)
        return describe_control(word, instruction);
    if (group >> 1 == 4)
        describe_immediate(word, instruction);
    else if ((group & 5) == 4)
        aarch64_describe_memory(word, instruction);
    else if ((group & 7) == 5)
        describe_register(word, instruction);
    else if ((group & 7) == 7)
        aarch64_describe_neon(word, instruction);
    else if (group == 2)
        aarch64_describe_sve(word, sve_bytes, instruction);
    else if (group == 0 && bit(word, 31)) // SME
        updates_all(instruction);
    else if (word >> 16 == 0) // udf
        instruction->flow = FLOW_TRAP;
    else
        return false;
    return true;
}
