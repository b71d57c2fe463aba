// The compiler's flags choose the vectors, and KERNELS and KERNELS_NAME name the result.
#include "collect/roofs/kernels.h"

#if defined(__ARM_FEATURE_SVE) && !defined(SCALAR)
#include <arm_sve.h>
typedef svfloat64_t Doubles;
typedef svfloat32_t Floats;
#define VECTOR_BYTES svcntb()
#define DOUBLES_OF(number) svdup_f64(number)
#define FLOATS_OF(number) svdup_f32(number)
#define ADD(a, b) svadd_x(svptrue_b8(), a, b)
#define MULTIPLY(a, b) svmul_x(svptrue_b8(), a, b)
#define MULTIPLY_ADD(sum, a, b) svmla_x(svptrue_b8(), sum, a, b)
#define LOAD(start, index) svld1_vnum(svptrue_b8(), (const double *)(start), index)
#define STORE(start, index, value) svst1_vnum(svptrue_b8(), (double *)(start), index, value)
#else
#if defined(SCALAR)
#define VECTOR_OF(Type) Type
#elif defined(__AVX512F__)
#define VECTOR_OF(Type) Type __attribute__((vector_size(64)))
#elif defined(__AVX__)
#define VECTOR_OF(Type) Type __attribute__((vector_size(32)))
#else
#define VECTOR_OF(Type) Type __attribute__((vector_size(16)))
#endif
typedef VECTOR_OF(double) Doubles;
typedef VECTOR_OF(float) Floats;
#define VECTOR_BYTES sizeof(Doubles)
#define DOUBLES_OF(number) ((Doubles){ 0 } + (double)(number))
#define FLOATS_OF(number) ((Floats){ 0 } + (float)(number))
#define ADD(a, b) ((a) + (b))
#define MULTIPLY(a, b) ((a) * (b))
#define MULTIPLY_ADD(sum, a, b) ((sum) + (a) * (b))
#define LOAD(start, index) ((const Doubles *)(start))[index]
#define STORE(start, index, value) (((Doubles *)(start))[index] = (value))
#endif

#ifdef SCALAR
#define LANES(Type) 1
#else
#define LANES(Type) (VECTOR_BYTES / sizeof(Type))
#endif

// The compiler must have the value in a register, and may assume nothing of it afterwards.
#ifdef __aarch64__
#define HOLD(value) __asm__ volatile("" : "+w"(value))
#else
#define HOLD(value) __asm__ volatile("" : "+v"(value))
#endif

// Chains of operations that do not wait for one another: at least as many as the latency of one times the
// units that do them, and few enough to stay in registers.
#define SIX_PAIRS(DO, n) DO(n##0) DO(n##1) DO(n##2) DO(n##3) DO(n##4) DO(n##5)
#if defined(__aarch64__) || defined(__AVX512F__)
#define EACH_PAIR(DO) SIX_PAIRS(DO, 1) SIX_PAIRS(DO, 2)
enum { CHAINS = 24 };
#else
#define EACH_PAIR(DO) SIX_PAIRS(DO, 1) DO(20)
enum { CHAINS = 14 };
#endif

#define DECLARE(n) __typeof__(one) a##n = one, b##n = one;
#define KEEP(n) \
    HOLD(a##n); \
    HOLD(b##n);
#define STEP_APART(n)           \
    a##n = MULTIPLY(a##n, one); \
    b##n = ADD(b##n, tiny);
#define STEP_FUSED(n)                      \
    a##n = MULTIPLY_ADD(a##n, a##n, tiny); \
    b##n = MULTIPLY_ADD(b##n, b##n, tiny);

// Every value stays 1, so none ever takes a slow path.
#define ARITHMETIC(name, Vector, VECTOR, lanes, STEP, operations) \
    static uint64_t name(uint64_t turns)                          \
    {                                                             \
        Vector one = VECTOR(1), tiny = VECTOR(0x1p-60);           \
        HOLD(one);                                                \
        HOLD(tiny);                                               \
        EACH_PAIR(DECLARE)                                        \
        EACH_PAIR(KEEP)                                           \
        for (uint64_t turn = 0; turn < turns; turn++) {           \
            EACH_PAIR(STEP)                                       \
            EACH_PAIR(STEP)                                       \
        }                                                         \
        EACH_PAIR(KEEP)                                           \
        return turns * 2 * CHAINS * (lanes) * (operations);       \
    }

ARITHMETIC(doubles_apart, Doubles, DOUBLES_OF, LANES(double), STEP_APART, 1)
ARITHMETIC(floats_apart, Floats, FLOATS_OF, LANES(float), STEP_APART, 1)
#if defined(__aarch64__) || defined(__FMA__)
ARITHMETIC(doubles_fused, Doubles, DOUBLES_OF, LANES(double), STEP_FUSED, 2)
ARITHMETIC(floats_fused, Floats, FLOATS_OF, LANES(float), STEP_FUSED, 2)
#define FUSED                       \
    {                               \
        doubles_fused, floats_fused \
    }
#else
#define FUSED      \
    {              \
        NULL, NULL \
    }
#endif

// A sweep goes through both halves of its memory at once: a core has more lines on their way with two
// streams.
#define FOUR(DO) DO(0) DO(1) DO(2) DO(3)
#define SWEEP(name, STEP, accesses)                                              \
    static uint64_t name(char *bytes, size_t size)                               \
    {                                                                            \
        Doubles value, other = DOUBLES_OF(1);                                    \
        size_t step = 4 * VECTOR_BYTES, turns = size / 2 / step;                 \
        char *low = bytes, *high = bytes + size / 2;                             \
        for (size_t turn = 0; turn < turns; turn++, low += step, high += step) { \
            FOUR(STEP)                                                           \
        }                                                                        \
        HOLD(other);                                                             \
        return turns * step * (accesses);                                        \
    }

#define STEP_READ(i)       \
    value = LOAD(low, i);  \
    HOLD(value);           \
    value = LOAD(high, i); \
    HOLD(value);
#define STEP_ADD(i)                           \
    value = ADD(LOAD(low, i), LOAD(high, i)); \
    STORE(low, i, value);
#define STEP_UPDATE(i)                 \
    value = ADD(LOAD(low, i), other);  \
    STORE(low, i, value);              \
    value = ADD(LOAD(high, i), other); \
    STORE(high, i, value);

SWEEP(sweep_read, STEP_READ, 2)
SWEEP(sweep_add, STEP_ADD, 3)
SWEEP(sweep_update, STEP_UPDATE, 4)

static unsigned vector_bytes(void)
{
    return (unsigned)VECTOR_BYTES;
}

const Kernels KERNELS = {
    KERNELS_NAME, vector_bytes, { doubles_apart, floats_apart }, FUSED, sweep_read, sweep_add, sweep_update,
};
