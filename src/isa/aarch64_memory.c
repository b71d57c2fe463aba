// Loads and stores, but for SVE's.
#include "isa/aarch64.h"

typedef enum { AT_OFFSET, STEP_BEFORE, STEP_AFTER } Indexing;

static bool moves_vector_register(uint32_t word)
{
    return bit(word, 26);
}

// The register whose field starts at `low` is loaded or stored.
static void transfer(uint32_t word, unsigned low, unsigned size, bool is_load, Instruction *instruction)
{
    if (!moves_vector_register(word))
        (is_load ? writes : reads)(instruction, or_zero(word, low));
    else if (size == 16)
        instruction->vector_bytes = 16;
}

static void access_at_offset(uint32_t word, int64_t offset, Indexing indexing, unsigned size, bool is_load,
                             Instruction *instruction)
{
    Register base = or_sp(word, RN);
    add_access(instruction, sum_of(base, indexing == STEP_AFTER ? 0 : offset), size, is_load);
    if (indexing != AT_OFFSET)
        instruction_assign(instruction, base, sum_of(base, offset));
}

static void access_atomically(uint32_t word, unsigned size, Instruction *instruction)
{
    add_access(instruction, sum_of(or_sp(word, RN), 0), size, true)->writes = true;
    instruction->atomicity = ATOMIC_UPDATE;
}

// ld1 to ld4, st1 to st4, and ld1r to ld4r.
static void describe_structures(uint32_t word, Instruction *instruction)
{
    static const uint8_t whole_registers[16] = {
        [0] = 4, [2] = 4, [4] = 3, [6] = 3, [7] = 1, [8] = 2, [10] = 2
    };
    unsigned bytes = 8U << bit(word, 30), size = bytes * whole_registers[field(word, 15, 12)];
    if (bit(word, 24)) { // one element for each register
        unsigned scale = field(word, 15, 14);
        bool replicates = scale == 3;
        scale = replicates ? field(word, 11, 10) : scale + (scale == 2 && bit(word, 10));
        size = (2U * bit(word, 13) + bit(word, 21) + 1) << scale;
        bytes = replicates ? bytes : 0;
    }
    if (!size) {
        updates_all(instruction);
        return;
    }
    instruction->vector_bytes = bytes;
    Register base = or_sp(word, RN), step = or_zero(word, RM);
    add_access(instruction, sum_of(base, 0), size, bit(word, 22));
    if (bit(word, 23))
        instruction_assign(instruction, base,
                           step == REGISTER_NONE ? sum_of(base, size) : sum_indexed(base, step, 0));
}

static void describe_compare_and_swap(uint32_t word, unsigned size, unsigned count, Instruction *instruction)
{
    for (unsigned i = 0; i < count; i++) {
        updates(instruction, or_zero(word | i << RM, RM));
        reads(instruction, or_zero(word | i << RD, RD));
    }
    access_atomically(word, size * count, instruction);
}

// Exclusive and ordered accesses, and compare-and-swap.
static void describe_synchronising(uint32_t word, Instruction *instruction)
{
    unsigned size = 1U << field(word, 31, 30);
    bool is_exclusive = !bit(word, 23), is_load = bit(word, 22), is_pair = bit(word, 21);
    if (is_pair && (!is_exclusive || !bit(word, 31))) {
        describe_compare_and_swap(word, is_exclusive ? 4 * size : size, 1 + is_exclusive, instruction);
        return;
    }
    transfer(word, RD, size, is_load, instruction);
    if (is_pair)
        transfer(word, RA, size, is_load, instruction);
    access_at_offset(word, 0, AT_OFFSET, size << is_pair, is_load, instruction);
    if (is_exclusive)
        instruction->atomicity = is_load ? ATOMIC_LOAD_EXCLUSIVE : ATOMIC_STORE_EXCLUSIVE;
    if (is_exclusive && !is_load)
        writes(instruction, or_zero(word, RM));
}

static void describe_literal(uint32_t word, Instruction *instruction)
{
    unsigned form = field(word, 31, 30), size = 4U << (moves_vector_register(word) ? form : form % 2);
    if (form == 3) // prfm
        return;
    transfer(word, RD, size, true, instruction);
    add_access(instruction, sum_relative(instruction, signed_field(word, 23, 5) * 4), size, true);
}

static void describe_pair(uint32_t word, Instruction *instruction)
{
    static const Indexing indexings[] = { AT_OFFSET, STEP_AFTER, AT_OFFSET, STEP_BEFORE };
    unsigned form = field(word, 31, 30), size = 4U << (moves_vector_register(word) ? form : form / 2);
    bool is_load = bit(word, 22), stores_tag = form == 1 && !is_load && !moves_vector_register(word);
    transfer(word, RD, size, is_load, instruction);
    transfer(word, RA, size, is_load, instruction);
    access_at_offset(word, signed_field(word, 21, 15) * (stores_tag ? 16 : size),
                     indexings[field(word, 24, 23)], stores_tag ? 16 : 2 * size, is_load, instruction);
}

// ldadd, swp and their kin; ldapr.
static void describe_atomic(uint32_t word, Instruction *instruction)
{
    unsigned size = 1U << field(word, 31, 30), operation = field(word, 15, 12);
    writes(instruction, or_zero(word, RD));
    if (moves_vector_register(word) || (operation > 8 && operation != 12)) {
        updates_all(instruction);
    } else if (operation == 12) {
        access_at_offset(word, 0, AT_OFFSET, size, true, instruction);
    } else {
        reads(instruction, or_zero(word, RM));
        access_atomically(word, size, instruction);
    }
}

// ldraa and ldrab. The base is signed, so only the low bits of its address are right.
static void describe_authenticated(uint32_t word, Instruction *instruction)
{
    int64_t offset = 8 * ((int64_t)field(word, 20, 12) - 512 * bit(word, 22));
    writes(instruction, or_zero(word, RD));
    access_at_offset(word, offset, AT_OFFSET, 8, true, instruction);
    writes(instruction, bit(word, 11) ? or_sp(word, RN) : REGISTER_NONE);
}

static void describe_single(uint32_t word, Instruction *instruction)
{
    static const Indexing indexings[] = { AT_OFFSET, STEP_AFTER, AT_OFFSET, STEP_BEFORE };
    bool is_vector = moves_vector_register(word), is_load = is_vector ? bit(word, 22) : field(word, 23, 22);
    unsigned scale = is_vector && bit(word, 23) ? 4 : field(word, 31, 30), size = 1U << scale;
    Sum address = sum_of(or_sp(word, RN), 0);
    Indexing indexing = AT_OFFSET;
    if (bit(word, 29) && bit(word, 24)) {
        address.constant = field(word, 21, 10) << scale;
    } else if (!bit(word, 21)) {
        address.constant = signed_field(word, 20, 12);
        indexing = indexings[field(word, 11, 10)];
    } else {
        address = sum_indexed(address.base, or_zero(word, RM), bit(word, 12) ? scale : 0);
        if (!bit(word, 13))
            address.extension = bit(word, 15) ? EXTEND_SIGNED_32 : EXTEND_UNSIGNED_32;
    }
    instruction->read |= sum_registers(&address);
    if (!is_vector && scale == 3 && bit(word, 23)) // prfm
        return;
    transfer(word, RD, size, is_load, instruction);
    if (indexing == AT_OFFSET)
        add_access(instruction, address, size, is_load);
    else
        access_at_offset(word, address.constant, indexing, size, is_load, instruction);
}

void aarch64_describe_memory(uint32_t word, Instruction *instruction)
{
    if (matches(word, "..101"))
        describe_pair(word, instruction);
    else if (matches(word, "..111.00 ..1..... ....00"))
        describe_atomic(word, instruction);
    else if (matches(word, "..111.00 ..1..... .....1"))
        describe_authenticated(word, instruction);
    else if (matches(word, "..111") || matches(word, "..011001 ..0..... ....00")) // the second is ldapur
        describe_single(word, instruction);
    else if (matches(word, "..011.00"))
        describe_literal(word, instruction);
    else if (matches(word, "..001000"))
        describe_synchronising(word, instruction);
    else if (matches(word, "0.00110"))
        describe_structures(word, instruction);
    else // memory tags, and the copies of FEAT_MOPS
        updates_all(instruction);
}
