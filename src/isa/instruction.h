// An x86-64 or AArch64 instruction, as a profiler sees it: the arithmetic that it does, the memory that it
// touches, the general registers that it uses, and where control goes next.
//
// Nothing here allocates or uses GLib, and all but decoder_open() and decoder_library() is async-signal-safe:
// the translator decodes inside the user's process.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { ISA_X86_64, ISA_AARCH64 } Isa;

#ifdef __aarch64__
#define ISA_NATIVE ISA_AARCH64
#else
#define ISA_NATIVE ISA_X86_64
#endif

// General registers have the numbers that encode them: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15; or
// x0 to x30 and sp. These follow. Vector registers are not followed.
typedef uint8_t Register;
enum {
    REGISTER_AARCH64_LINK = 30,
    REGISTER_AARCH64_SP = 31,
    REGISTER_FLAGS, // any of the arithmetic flags
    REGISTER_FS,    // the bases of x86-64's segments
    REGISTER_GS,
    REGISTER_LIMIT,
    REGISTER_NONE = REGISTER_LIMIT, // also AArch64's zero register
};

typedef uint64_t RegisterSet;

static inline RegisterSet register_set_of(Register one)
{
    return one < REGISTER_LIMIT ? (RegisterSet)1 << one : 0;
}

typedef struct {
    uint64_t values[REGISTER_LIMIT];
    RegisterSet known;
} RegisterFile;

typedef enum { EXTEND_NONE, EXTEND_UNSIGNED_32, EXTEND_SIGNED_32 } Extension;

// segment + base + (extended index << shift) + constant. What is relative to the instruction's own address
// is folded into the constant.
typedef struct {
    int64_t constant;
    Register segment, base, index; // each may be REGISTER_NONE
    uint8_t shift;
    uint8_t extension; // an Extension, of the index
    bool is_32_bit;    // cut to 32 bits, before the segment is added
    bool is_relative;  // the constant holds the instruction's address
} Sum;

typedef enum {
    ACCESS_PLAIN,
    ACCESS_STACK,     // made by a push, a pop, a call or a return of x86-64
    ACCESS_REPEATED,  // a `rep` string instruction: `size` bytes, up to rcx times
    ACCESS_SCATTERED, // a gather or scatter: each lane adds its part of a vector to the address
} AccessForm;

// Prefetches, cache maintenance and `lea` are not accesses.
typedef struct {
    Sum address;   // from the registers as they are before the instruction
    uint16_t size; // in bytes, with every lane active
    uint8_t form;  // an AccessForm
    bool reads, writes;
    bool is_masked; // only active lanes are touched, each of size / lanes bytes
} Access;

typedef enum {
    PRECISION_NONE,
    PRECISION_HALF, // and bfloat16
    PRECISION_SINGLE,
    PRECISION_DOUBLE,
    PRECISION_EXTENDED, // x87, whatever the size of the operands
    PRECISION_COUNT,
} Precision;

typedef enum {
    MASK_NONE,
    MASK_BITS,      // AVX-512: the low `lanes` bits of k`mask`
    MASK_SIGNS,     // AVX: the top bit of each lane of vector register `mask`
    MASK_PREDICATE, // SVE: p`mask`, at lanes of `lane_bytes`
} MaskKind;

typedef enum {
    FLOW_NEXT,
    FLOW_JUMP,   // to `target`
    FLOW_BRANCH, // to `target`, or on
    FLOW_CALL,   // of `target`
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
    FLOW_SYSTEM_CALL,
    FLOW_TRAP, // always raises a signal, or leaves by a way that none of the above describes
} Flow;

typedef enum {
    ATOMIC_NONE,
    ATOMIC_UPDATE,         // reads and writes as one
    ATOMIC_LOAD_EXCLUSIVE, // AArch64: other accesses before the store may make it fail for ever
    ATOMIC_STORE_EXCLUSIVE,
} Atomicity;

enum { INSTRUCTION_MOST_BYTES = 15, INSTRUCTION_MOST_ACCESSES = 2 };

typedef struct {
    uint64_t address;
    uint8_t length;

    uint8_t flow; // a Flow
    uint64_t target;

    // Additions, subtractions, multiplications, divisions, roots, reciprocals, minima and maxima are one
    // operation a lane, and a multiply-add is two, as for Intel's and AMD's counters. Comparisons,
    // conversions, rounding, moves and changes of sign are none.
    uint16_t flops;    // with every lane active; with a mask, each active lane does flops / lanes
    uint8_t precision; // a Precision: that of the result, where there are flops
    bool is_fused;     // a multiply-add

    uint16_t vector_bytes; // the width that it works at; 0 if it is scalar, even in a vector register
    bool is_scalable;      // SVE: the figures are for the decoder's vector length
    uint8_t mask_kind;     // a MaskKind
    uint8_t mask;
    uint16_t lanes; // set where there are flops, a mask or a scattered access
    uint8_t lane_bytes;
    uint16_t masks_written; // a bit for each of k0 to k7, or of p0 to p15
    // SVE's `whilelo` and its like, which end loops: they set flags, and the first of their `lanes` in a
    // mask.
    bool sets_first_lanes;

    uint8_t access_count;
    uint8_t atomicity; // an Atomicity
    Access accesses[INSTRUCTION_MOST_ACCESSES];

    // A register that is written only in part, or only sometimes, is in both.
    RegisterSet read, written;

    // One register of `written` whose new value is a sum of old ones: a move, an addition, a shift, `lea`,
    // `adrp`, or the step of a push or of an indexed access. REGISTER_NONE if there is none.
    Register assigned;
    Sum value;
} Instruction;

// As much of an instruction as it takes to find the ways through a function.
typedef struct {
    uint64_t target;
    uint8_t length;
    uint8_t flow; // a Flow
} Outline;

typedef struct {
    Isa isa;
    uint16_t sve_bytes;
    void *zydis_decode, *zydis_decode_bare;
    uint64_t zydis_settings[4];
} Decoder;

// `sve_bytes` is the thread's SVE vector length; 0 stands for the least, 16. For x86-64 this loads Zydis,
// which stays loaded. Returns NULL, or why there is no decoder.
const char *decoder_open(Isa isa, unsigned sve_bytes, Decoder *decoder);

// The path of the library that decodes this machine's instructions; NULL if it needs none, or there is none.
const char *decoder_library(void);

// False if the bytes are cut short or are no instruction. On AArch64, a word that is not allocated may decode
// as its neighbours in the encoding do.
bool decoder_decode(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                    Instruction *instruction);

// The same in less time.
bool decoder_outline(const Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                     Outline *outline);

// False if it needs a register that is not known.
bool sum_evaluate(const Sum *sum, const RegisterFile *registers, uint64_t *value);

static inline RegisterSet sum_registers(const Sum *sum)
{
    return register_set_of(sum->segment) | register_set_of(sum->base) | register_set_of(sum->index);
}

// The first byte that it touches. False if that needs a register that is not known, or a vector.
static inline bool access_address(const Access *access, const RegisterFile *registers, uint64_t *address)
{
    return access->form != ACCESS_SCATTERED && sum_evaluate(&access->address, registers, address);
}

// The constant that the instruction adds to `assigned`, or 0 if it does something else.
static inline int64_t instruction_step(const Instruction *instruction)
{
    const Sum *value = &instruction->value;
    bool steps = instruction->assigned != REGISTER_NONE && value->base == instruction->assigned &&
                 value->index == REGISTER_NONE;
    return steps ? value->constant : 0;
}

// Turns the registers before the instruction into those after it, or the reverse. What cannot be told
// without memory or a full emulation becomes unknown.
void registers_advance(RegisterFile *registers, const Instruction *instruction);
void registers_rewind(RegisterFile *registers, const Instruction *instruction);
