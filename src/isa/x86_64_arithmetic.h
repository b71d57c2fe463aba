// The floating-point instructions of x86-64, by Zydis's mnemonics. Only x86_64.c includes this.
#pragma once

#include "isa/instruction.h"

#include <Zydis/Mnemonic.h>

typedef struct {
    uint8_t flops; // of each lane
    uint8_t precision;
    bool is_scalar;
    bool is_fused;
} Arithmetic;

#define ONE(name, ...) [ZYDIS_MNEMONIC_##name] = { __VA_ARGS__ }
#define PACKED(name, flops, fused) \
    ONE(name##PS, flops, PRECISION_SINGLE, false, fused), ONE(name##PD, flops, PRECISION_DOUBLE, false, fused)
#define FOUR(name, flops, fused)                                                     \
    PACKED(name, flops, fused), ONE(name##SS, flops, PRECISION_SINGLE, true, fused), \
        ONE(name##SD, flops, PRECISION_DOUBLE, true, fused)
#define HALVES(name, flops, fused) \
    ONE(name##PH, flops, PRECISION_HALF, false, fused), ONE(name##SH, flops, PRECISION_HALF, true, fused)

#define BASIC(name) FOUR(name, 1, false), FOUR(V##name, 1, false), HALVES(V##name, 1, false)
#define ACROSS(name, flops, fused) PACKED(name, flops, fused), PACKED(V##name, flops, fused)
#define ESTIMATE(name)                                                                      \
    ONE(name##PS, 1, PRECISION_SINGLE), ONE(name##SS, 1, PRECISION_SINGLE, true),           \
        ONE(V##name##PS, 1, PRECISION_SINGLE), ONE(V##name##SS, 1, PRECISION_SINGLE, true), \
        FOUR(V##name##14, 1, false), FOUR(V##name##28, 1, false), HALVES(V##name, 1, false)
// FMA4's form, and FMA3's three orders of operands.
#define FUSED_ORDER(name) FOUR(name, 2, true), HALVES(name, 2, true)
#define FUSED(name) \
    FOUR(name, 2, true), FUSED_ORDER(name##132), FUSED_ORDER(name##213), FUSED_ORDER(name##231)
#define ALTERNATING_ORDER(name) PACKED(name, 2, true), ONE(name##PH, 2, PRECISION_HALF, false, true)
#define ALTERNATING(name)                                                              \
    PACKED(name, 2, true), ALTERNATING_ORDER(name##132), ALTERNATING_ORDER(name##213), \
        ALTERNATING_ORDER(name##231)
// A lane is a pair of halves: four multiplications, and two or four additions.
#define COMPLEX(name, flops) \
    ONE(name##CPH, flops, PRECISION_HALF, false, true), ONE(name##CSH, flops, PRECISION_HALF, true, true)
#define X87(name) ONE(name, 1, PRECISION_EXTENDED, true)
#define X87_FORMS(name) X87(F##name), X87(F##name##P), X87(FI##name)

static const Arithmetic x86_64_arithmetic[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
    BASIC(ADD),
    BASIC(SUB),
    BASIC(MUL),
    BASIC(DIV),
    BASIC(SQRT),
    BASIC(MIN),
    BASIC(MAX),
    FOUR(VRANGE, 1, false),
    FOUR(VSCALEF, 1, false),
    HALVES(VSCALEF, 1, false),
    ESTIMATE(RCP),
    ESTIMATE(RSQRT),
    ACROSS(ADDSUB, 1, false),
    ACROSS(HADD, 1, false),
    ACROSS(HSUB, 1, false),
    ACROSS(DP, 2, false),
    FUSED(VFMADD),
    FUSED(VFMSUB),
    FUSED(VFNMADD),
    FUSED(VFNMSUB),
    ALTERNATING(VFMADDSUB),
    ALTERNATING(VFMSUBADD),
    COMPLEX(VFMUL, 6),
    COMPLEX(VFCMUL, 6),
    COMPLEX(VFMADD, 8),
    COMPLEX(VFCMADD, 8),
    ONE(VDPBF16PS, 4, PRECISION_SINGLE, false, true),
    X87_FORMS(ADD),
    X87_FORMS(SUB),
    X87_FORMS(SUBR),
    X87_FORMS(MUL),
    X87_FORMS(DIV),
    X87_FORMS(DIVR),
    X87(FSQRT),
};
