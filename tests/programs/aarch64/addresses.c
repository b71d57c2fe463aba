// Each function reads one word from each line of an array of its own, with one of AArch64's forms of address.
// The base register alone points elsewhere.
#include <stdint.h>

enum { LINES = 2048, LINE_BYTES = 64, PASSES = 4 };

#define WALK(name, instruction, base, index)                                 \
    _Alignas(LINE_BYTES) char name##_data[LINES * LINE_BYTES];               \
    __attribute__((noipa)) static void name(void)                            \
    {                                                                        \
        for (long i = 0; i < PASSES * LINES; i++) {                          \
            intptr_t at = (intptr_t)name##_data + i % LINES * LINE_BYTES;    \
            intptr_t first = (base), second = (index);                       \
            __asm__ volatile(".arch armv8.2-a+sve; ptrue p0.b; " instruction \
                             : "+r"(first), "+r"(second)                     \
                             :                                               \
                             : "v0", "v1", "memory");                        \
        }                                                                    \
    }

WALK(offset, "ldr q0, [%0, 65520]", at - 65520, 0)
WALK(before, "ldp q0, q1, [%0, -1024]!", at + 1024, 0)
WALK(after, "ld1 {v0.2d}, [%0], %1", at, 1 << 20)
WALK(shifted, "ldr d0, [%0, %1, lsl 3]", 0, at / 8)
WALK(signed_index, "ldr d0, [%0, %w1, sxtw 3]", at + (8 << 20), UINT32_C(0) - (1 << 20))
WALK(unsigned_index, "ldr d0, [%0, %w1, uxtw]", at - UINT32_MAX, -1)
WALK(vectors, "ld1d z0.d, p0/z, [%0, 7, mul vl]", at - 7 * 32, 0)
WALK(elements, "ld1w z0.s, p0/z, [%0, %1, lsl 2]", at - (4 << 20), 1 << 20)

int main(void)
{
    offset(), before(), after(), shifted(), signed_index(), unsigned_index(), vectors(), elements();
}
