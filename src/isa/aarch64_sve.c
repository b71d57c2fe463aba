// SVE and SVE2.
#include "isa/aarch64.h"

// Where an encoding tells the precision; the others are a Precision.
enum { BY_SIZE = PRECISION_NONE, ONE_LESS = PRECISION_COUNT };

static const struct {
    const char *pattern;
    uint8_t lane_flops;
    bool is_predicated;
    uint8_t precision;
} arithmetic[] = {
    { "01100101 ..1", 2, true },                                // fmla, fmad and their kin
    { "01100101 ..0..... 0000", 1, false },                     // fadd, fsub, fmul, ftsmul
    { "01100101 ..0..... 00011", 2, false },                    // frecps, frsqrts
    { "01100101 ..010... 100000", 2, false },                   // ftmad
    { "01100101 ..0..... 100", 1, true },                       // fadd to fdiv, by a vector or a constant
    { "01100101 ..001101 101", 1, true },                       // fsqrt
    { "01100101 ..000... 001", 1, true },                       // faddv, fmaxv and the like
    { "01100101 ..011000 001", 1, true },                       // fadda
    { "01100101 ..00111. 001100", 1, false },                   // frecpe, frsqrte
    { "01100100 ..0..... 0", 2, true },                         // fcmla
    { "01100100 ..00000. 100", 1, true },                       // fcadd
    { "01100100 ..010... 100", 1, true },                       // faddp and the like
    { "01100100 ..1..... 0000", 2, false },                     // by an element: fmla, fmls
    { "01100100 1.1..... 0001", 2, false, ONE_LESS },           // fcmla
    { "01100100 ..1..... 0010.0", 1, false },                   // fmul
    { "01100100 1.1..... 01.0", 2, false, PRECISION_SINGLE },   // fmlalb, bfmlalb and their kin
    { "01100100 1.1..... 10.00", 2, false, PRECISION_SINGLE },  // the same by a vector
    { "01100100 0.1..... 010000", 4, false, PRECISION_SINGLE }, // bfdot
    { "01100100 0.1..... 100000", 4, false, PRECISION_SINGLE },
    { "01100100 011..... 111001", 8, false, PRECISION_SINGLE }, // bfmmla
    { "01100100 1.1..... 111001", 4, false },                   // fmmla
};

enum {
    READS_N = 1 << 0,
    READS_N_OR_SP = 1 << 1,
    READS_M = 1 << 2,
    READS_D = 1 << 3,
    WRITES_D = 1 << 4,
    READS_FLAGS = 1 << 5,
    WRITES_FLAGS = 1 << 6,
    UNKNOWN = 1 << 7,
};

// The instructions that use general registers or flags. The first match holds.
static const struct {
    const char *pattern;
    uint8_t uses;
} uses_of_registers[] = {
    { "00000100 ..1..... 010001", READS_N }, // index
    { "00000100 ..1..... 010010", READS_M },
    { "00000100 ..1..... 010011", READS_N | READS_M },
    { "00000100 ..1..... 1111", READS_D | WRITES_D },                               // sqincb and the like
    { "00000101 ..100000 001110", READS_N_OR_SP },                                  // dup
    { "00000101 ..100100 001110", READS_N },                                        // insr
    { "00000101 ..10000. 101", WRITES_D },                                          // lasta
    { "00000101 ..101000 101", READS_N_OR_SP },                                     // cpy
    { "00000101 ..11000. 101", READS_D | WRITES_D },                                // clasta
    { "00100101 ..1..... 001000", READS_N | READS_M | READS_FLAGS | WRITES_FLAGS }, // ctermeq
    { "00100101 ..1..... 00", READS_N | READS_M | WRITES_FLAGS },                   // whilelo and the like
    { "00100101 ..1..... 01", UNKNOWN },                                            // of SVE2.1
    { "00100101 ..100000 10", WRITES_D },                                           // cntp
    { "00100101 ..101... 10001", READS_D | WRITES_D },                              // incp, sqincp
    { "00100100", WRITES_FLAGS },                                                   // comparisons of integers
    { "00100101 ..0..... .0", WRITES_FLAGS },
    { "00100101 ..011000 111000", 0 },             // ptrue
    { "00100101 ..011001 1100010", WRITES_FLAGS }, // pnext
    { "00100101 ..011001 111000", WRITES_FLAGS },  // ptrues
    { "00100101 .10..... .1", WRITES_FLAGS },      // ptest, and what else sets flags from a predicate
    { "01000101 ..1..... 100", WRITES_FLAGS },     // match
};

// Those whose result is a predicate. The first match holds.
static const struct {
    const char *pattern;
    bool writes;
} results[] = {
    { "00100101 01010000 11", false },     // ptest
    { "00100101 ..1..... 001000", false }, // ctermeq
    { "00100101 ..1..... 1", false },      // counts, writes of the first-fault register, and vectors
    { "0010010", true },                   // comparisons of integers, and all else on predicates
    { "01100101 ..0..... .1", true },      // fcmge and the like
    { "01100101 ..010... 001", true },     // the same, with zero
    { "00000101 ..1..... 010", true },     // permutations
    { "01000101 ..1..... 100", true },     // match
    { "10000101 10...... 000", true },     // ldr
};

static void describe_result(uint32_t word, Instruction *instruction)
{
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        if (matches(word, results[i].pattern)) {
            instruction->masks_written = results[i].writes << field(word, 3, 0);
            break;
        }
    if (matches(word, "00100101 ..1..... 000..1")) {
        instruction->sets_first_lanes = true;
        instruction->lane_bytes = 1U << field(word, 23, 22);
        instruction->lanes = instruction->vector_bytes / instruction->lane_bytes;
    }
}

static void set_predicate(uint32_t word, unsigned lane_bytes, Instruction *instruction)
{
    instruction->mask_kind = MASK_PREDICATE;
    instruction->mask = field(word, 12, 10);
    instruction->lane_bytes = lane_bytes;
    instruction->lanes = instruction->vector_bytes / lane_bytes;
}

static void describe_arithmetic(uint32_t word, Instruction *instruction)
{
    for (size_t i = 0; i < sizeof arithmetic / sizeof *arithmetic; i++) {
        if (!matches(word, arithmetic[i].pattern))
            continue;
        unsigned precision = arithmetic[i].precision, size = field(word, 23, 22);
        if (precision == BY_SIZE || precision == ONE_LESS)
            precision = size ? size - (precision == ONE_LESS) : PRECISION_HALF;
        set_arithmetic(instruction, arithmetic[i].lane_flops, precision, instruction->vector_bytes);
        if (arithmetic[i].is_predicated)
            set_predicate(word, instruction->lane_bytes, instruction);
        return;
    }
}

static void describe_uses(uint32_t word, Instruction *instruction)
{
    unsigned uses = 0;
    for (size_t i = 0; i < sizeof uses_of_registers / sizeof *uses_of_registers; i++)
        if (matches(word, uses_of_registers[i].pattern)) {
            uses = uses_of_registers[i].uses;
            break;
        }
    reads(instruction, uses & READS_N         ? or_zero(word, RN)
                       : uses & READS_N_OR_SP ? or_sp(word, RN)
                                              : REGISTER_NONE);
    reads(instruction, uses & READS_M ? or_zero(word, RM) : REGISTER_NONE);
    reads(instruction, uses & READS_D ? or_zero(word, RD) : REGISTER_NONE);
    reads(instruction, uses & READS_FLAGS ? REGISTER_FLAGS : REGISTER_NONE);
    writes(instruction, uses & WRITES_D ? or_zero(word, RD) : REGISTER_NONE);
    writes(instruction, uses & WRITES_FLAGS ? REGISTER_FLAGS : REGISTER_NONE);
    if (uses & UNKNOWN)
        updates_all(instruction);
}

// cntb, incb, decb and their kin. With the pattern `all`, they are how loops step.
static void describe_count(uint32_t word, Instruction *instruction)
{
    Register target = or_zero(word, RD), base = bit(word, 20) ? target : REGISTER_NONE;
    int64_t count = (field(word, 19, 16) + 1) * (instruction->vector_bytes >> field(word, 23, 22));
    reads(instruction, base);
    writes(instruction, target);
    if (field(word, 9, 5) == 31 && target != REGISTER_NONE)
        instruction_assign(instruction, target, sum_of(base, bit(word, 10) ? -count : count));
}

// addvl, addpl and rdvl. Bit 11 asks for SME's length, which is not known.
static void describe_length(uint32_t word, Instruction *instruction)
{
    Register base = bit(word, 23) ? REGISTER_NONE : or_sp(word, RM);
    Register target = bit(word, 23) ? or_zero(word, RD) : or_sp(word, RD);
    int64_t bytes = signed_field(word, 10, 5) * (instruction->vector_bytes >> 3 * bit(word, 22));
    reads(instruction, base);
    writes(instruction, target);
    if (!bit(word, 11) && target != REGISTER_NONE)
        instruction_assign(instruction, target, sum_of(base, bytes));
}

// Logarithms of the bytes of an element, in memory and in its lane.
typedef struct {
    unsigned memory, lane;
} Scales;

// The field that the manual calls dtype. Its upper triangle is for loads that extend the sign.
static Scales scales_of_load(unsigned high, unsigned low)
{
    return high <= low ? (Scales){ high, low } : (Scales){ 3 - high, 3 - low };
}

static bool is_load(uint32_t word)
{
    return field(word, 31, 29) != 7;
}

static Access *access_lanes(uint32_t word, Sum address, Scales scales, unsigned registers,
                            Instruction *instruction)
{
    set_predicate(word, 1U << scales.lane, instruction);
    Access *access =
        add_access(instruction, address, registers * instruction->lanes << scales.memory, is_load(word));
    access->is_masked = true;
    return access;
}

static void access_contiguous(uint32_t word, Scales scales, unsigned registers, Instruction *instruction)
{
    if (!bit(word, 15) || field(word, 15, 13) == 6) {
        access_lanes(word, sum_indexed(or_sp(word, RN), or_zero(word, RM), scales.memory), scales, registers,
                     instruction);
        return;
    }
    Access *access = access_lanes(word, sum_of(or_sp(word, RN), 0), scales, registers, instruction);
    access->address.constant = signed_field(word, 19, 16) * access->size;
}

// What is added to the vector of a gather or scatter.
typedef enum { PLUS_RN, PLUS_RM, PLUS_CONSTANT } Addend;

static void access_scattered(uint32_t word, Addend addend, unsigned lane_scale, Instruction *instruction)
{
    Scales scales = { field(word, 24, 23), lane_scale };
    Sum address = addend == PLUS_CONSTANT
                      ? sum_of(REGISTER_NONE, field(word, 20, 16) << scales.memory)
                      : sum_of(addend == PLUS_RN ? or_sp(word, RN) : or_zero(word, RM), 0);
    access_lanes(word, address, scales, 1, instruction)->form = ACCESS_SCATTERED;
}

// ldr and str of a whole vector or predicate.
static void access_register(uint32_t word, Instruction *instruction)
{
    unsigned size = bit(word, 14) ? instruction->vector_bytes : instruction->vector_bytes / 8;
    int64_t count = signed_field(word, 21, 16) * 8 + field(word, 12, 10);
    add_access(instruction, sum_of(or_sp(word, RN), count * size), size, is_load(word));
}

static void describe_gather(uint32_t word, unsigned lane_scale, Instruction *instruction)
{
    bool has_offsets = !bit(word, 15) || bit(word, 22);
    if (has_offsets && (field(word, 24, 23) || !bit(word, 21))) {
        access_scattered(word, PLUS_RN, lane_scale, instruction);
    } else if (has_offsets) { // this and the last are prefetches
        reads(instruction, or_sp(word, RN));
    } else if (bit(word, 21)) {
        access_scattered(word, PLUS_CONSTANT, lane_scale, instruction);
    } else if (!bit(word, lane_scale == 2 ? 14 : 13)) {
        access_scattered(word, PLUS_RM, lane_scale, instruction);
    } else if (field(word, 15, 13) != 7) {
        reads(instruction, or_sp(word, RN));
        reads(instruction, or_zero(word, RM));
    }
}

// The group of 32-bit gathers, which holds some other loads too.
static void describe_narrow_load(uint32_t word, Instruction *instruction)
{
    if (bit(word, 15) && bit(word, 22)) { // ld1rb and its kin
        unsigned scale = scales_of_load(field(word, 24, 23), field(word, 14, 13)).memory;
        add_access(instruction, sum_of(or_sp(word, RN), field(word, 21, 16) << scale), 1U << scale, true);
    } else if (bit(word, 15) || field(word, 24, 23) != 3) {
        describe_gather(word, 2, instruction);
    } else if (bit(word, 22)) { // a prefetch
        reads(instruction, or_sp(word, RN));
    } else {
        access_register(word, instruction);
    }
}

static void describe_contiguous_load(uint32_t word, Instruction *instruction)
{
    unsigned high = field(word, 24, 23), low = field(word, 22, 21), form = field(word, 15, 13);
    if (form == 4 || ((form == 1 || form == 7) && bit(word, 20))) { // of SVE2.1
        updates_all(instruction);
    } else if (form >= 6) { // ldnt1, ld2 to ld4
        access_contiguous(word, (Scales){ high, high }, low + 1, instruction);
    } else if (form >= 2) {
        access_contiguous(word, scales_of_load(high, low), 1, instruction);
    } else { // ld1rq, ld1ro
        unsigned size = 16U << bit(word, 21);
        add_access(instruction,
                   form ? sum_of(or_sp(word, RN), signed_field(word, 19, 16) * size)
                        : sum_indexed(or_sp(word, RN), or_zero(word, RM), high),
                   size, true);
    }
}

static void describe_store(uint32_t word, Instruction *instruction)
{
    unsigned high = field(word, 24, 23), low = field(word, 22, 21), form = field(word, 15, 13);
    unsigned lane_scale = bit(word, 22) ? 2 : 3;
    if (matches(word, "11100101 10...... 0.0"))
        access_register(word, instruction);
    else if (form == 3 || (form == 7 && bit(word, 20))) // stnt1, st2 to st4
        access_contiguous(word, (Scales){ high, high }, low + 1, instruction);
    else if ((form == 2 || form == 7) && high <= low)
        access_contiguous(word, (Scales){ high, low }, 1, instruction);
    else if (form == 1 && !bit(word, 21))
        access_scattered(word, PLUS_RM, lane_scale, instruction);
    else if (form == 4 || form == 6 || (form == 5 && low < 2))
        access_scattered(word, PLUS_RN, lane_scale, instruction);
    else if (form == 5)
        access_scattered(word, PLUS_CONSTANT, bit(word, 21) ? 2 : 3, instruction);
    else // of SVE2.1
        updates_all(instruction);
}

void aarch64_describe_sve(uint32_t word, unsigned sve_bytes, Instruction *instruction)
{
    instruction->vector_bytes = sve_bytes;
    instruction->is_scalable = true;
    describe_result(word, instruction);
    switch (field(word, 31, 29)) {
    case 3:
        describe_arithmetic(word, instruction);
        break;
    case 4:
        describe_narrow_load(word, instruction);
        break;
    case 5:
        describe_contiguous_load(word, instruction);
        break;
    case 6:
        describe_gather(word, 3, instruction);
        break;
    case 7:
        describe_store(word, instruction);
        break;
    default:
        if (matches(word, "00000100 ..1..... 11100"))
            describe_count(word, instruction);
        else if (matches(word, "00000100 ..1..... 0101"))
            describe_length(word, instruction);
        else
            describe_uses(word, instruction);
    }
}
