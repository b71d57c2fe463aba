// Scalar floating point, and Advanced SIMD.
#include "isa/aarch64.h"

// Where an encoding tells the precision.
typedef enum {
    ALWAYS_HALF,
    ALWAYS_SINGLE,
    FULL_SINGLE, // and bit 30 does not give the width
    BY_BIT_22,   // single or double
    BY_SIZE,     // bits 23 and 22: half, single or double from 1 up
} Sizing;

// Bit 30 is the vector's width, and bit 28 makes it scalar. The first match holds.
static const struct {
    const char *pattern;
    uint8_t lane_flops;
    uint8_t sizing;
} arithmetic[] = {
    { "0.0.1110 ..1..... 110011", 2, BY_BIT_22 },     // fmla, fmls
    { "0.0.1110 ..1..... 111111", 2, BY_BIT_22 },     // frecps, frsqrts
    { "0.001110 ..1..... 111011", 2, ALWAYS_SINGLE }, // fmlal, fmlsl
    { "0.101110 ..1..... 110011", 2, ALWAYS_SINGLE }, // fmlal2, fmlsl2
    { "0...1110 ..1..... 110..1", 1, BY_BIT_22 },     // fadd, fsub, fmul, fabd, fmaxnm; and by pairs
    { "0...1110 ..1..... 1111.1", 1, BY_BIT_22 },     // fmax, fmin, fdiv
    { "0.0.1110 .10..... 000011", 2, ALWAYS_HALF },   // the same, on halves
    { "0.0.1110 .10..... 001111", 2, ALWAYS_HALF },
    { "0...1110 .10..... 000..1", 1, ALWAYS_HALF },
    { "0...1110 .10..... 0011.1", 1, ALWAYS_HALF },
    { "0...1110 1.100001 110110", 1, BY_BIT_22 }, // frecpe, frsqrte
    { "0.101110 1.100001 111110", 1, BY_BIT_22 }, // fsqrt
    { "0...1110 11111001 110110", 1, ALWAYS_HALF },
    { "0.101110 11111001 111110", 1, ALWAYS_HALF },
    { "0.1.1110 ..110000 11..10", 1, BY_BIT_22 }, // fmaxv and the like; faddp of one pair
    { "0.0.1110 ..110000 11..10", 1, ALWAYS_HALF },
    { "0.101110 ..0..... 110..1", 2, BY_SIZE },       // fcmla
    { "0.101110 ..0..... 111.01", 1, BY_SIZE },       // fcadd
    { "0.101110 010..... 111111", 4, ALWAYS_SINGLE }, // bfdot
    { "0.101110 110..... 111111", 2, FULL_SINGLE },   // bfmlalb, bfmlalt
    { "01101110 010..... 111011", 8, ALWAYS_SINGLE }, // bfmmla
    { "0.0.1111 1....... 0.01.0", 2, BY_BIT_22 },     // by an element: fmla, fmls
    { "0...1111 1....... 1001.0", 1, BY_BIT_22 },     // fmul, fmulx
    { "0.0.1111 00...... 0.01.0", 2, ALWAYS_HALF },
    { "0...1111 00...... 1001.0", 1, ALWAYS_HALF },
    { "0.001111 10...... 0.00.0", 2, ALWAYS_SINGLE }, // fmlal, fmlsl
    { "0.101111 10...... 1.00.0", 2, ALWAYS_SINGLE }, // fmlal2, fmlsl2
    { "0.101111 ........ 0..1.0", 2, BY_SIZE },       // fcmla
    { "0.001111 01...... 1111.0", 4, ALWAYS_SINGLE }, // bfdot
    { "0.001111 11...... 1111.0", 2, FULL_SINGLE },   // bfmlalb, bfmlalt
};

static Precision precision_of(uint32_t word, Sizing sizing)
{
    switch (sizing) {
    case ALWAYS_HALF:
        return PRECISION_HALF;
    case BY_BIT_22:
        return PRECISION_SINGLE + bit(word, 22);
    case BY_SIZE:
        return field(word, 23, 22) ? field(word, 23, 22) : PRECISION_HALF;
    default:
        return PRECISION_SINGLE;
    }
}

static void describe_simd(uint32_t word, Instruction *instruction)
{
    instruction->vector_bytes = bit(word, 28) ? 0 : bit(word, 31) ? 16 : 8U << bit(word, 30);
    if (matches(word, "0.001110 000..... 000.11")) // dup and ins, from a general register
        reads(instruction, or_zero(word, RN));
    else if (matches(word, "0.001110 000..... 001.11")) // smov, umov
        writes(instruction, or_zero(word, RD));
    for (size_t i = 0; i < sizeof arithmetic / sizeof *arithmetic; i++)
        if (matches(word, arithmetic[i].pattern)) {
            set_arithmetic(instruction, arithmetic[i].lane_flops, precision_of(word, arithmetic[i].sizing),
                           arithmetic[i].sizing == FULL_SINGLE ? 16 : instruction->vector_bytes);
            return;
        }
}

// To and from integers and fixed point, and fmov of a general register.
static void describe_conversion(uint32_t word, Instruction *instruction)
{
    unsigned operation = field(word, 18, 16);
    if (operation == 2 || operation == 3 || operation == 7)
        reads(instruction, or_zero(word, RN));
    else
        writes(instruction, or_zero(word, RD));
    if (matches(word, "00011110 01111110")) // fjcvtzs
        writes(instruction, REGISTER_FLAGS);
}

static void describe_scalar(uint32_t word, Instruction *instruction)
{
    static const Precision precisions[] = { PRECISION_SINGLE, PRECISION_DOUBLE, PRECISION_HALF,
                                            PRECISION_HALF };
    Precision precision = precisions[field(word, 23, 22)];
    if (bit(word, 24)) // fmadd and its kin
        set_arithmetic(instruction, 2, precision, 0);
    else if (!bit(word, 21) || !field(word, 15, 10))
        describe_conversion(word, instruction);
    else if (field(word, 11, 10) == 2 || field(word, 20, 10) == 0x70) // two sources; fsqrt
        set_arithmetic(instruction, 1, precision, 0);
    else if (field(word, 11, 10) == 1) // fccmp
        updates(instruction, REGISTER_FLAGS);
    else if (field(word, 11, 10) == 3) // fcsel
        reads(instruction, REGISTER_FLAGS);
    else if (field(word, 13, 10) == 8) // fcmp
        writes(instruction, REGISTER_FLAGS);
}

void aarch64_describe_neon(uint32_t word, Instruction *instruction)
{
    if (bit(word, 28) && !bit(word, 30))
        describe_scalar(word, instruction);
    else
        describe_simd(word, instruction);
}
