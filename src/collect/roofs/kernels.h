// Loops that do arithmetic, or move data, as fast as a core can. kernels.c is compiled once for each set of
// instructions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Does so many turns of its loop, and returns the operations that they came to.
typedef uint64_t Arithmetic(uint64_t turns);

// Goes once through memory whose start and size are multiples of SWEEP_STEP_BYTES, and returns the bytes that
// it loaded and stored.
typedef uint64_t Sweep(char *bytes, size_t size);
enum { SWEEP_STEP_BYTES = 4096 };

typedef struct {
    const char *name;
    unsigned (*vector_bytes)(void);
    // Of FP64 and of FP32. `fused` is NULL in a set that has no multiply-add.
    Arithmetic *apart[2], *fused[2];
    Sweep *read, *add, *update; // x; y += x; x += c
} Kernels;

extern const Kernels kernels_scalar;
extern const Kernels kernels_sse2, kernels_avx, kernels_avx2, kernels_avx512;
extern const Kernels kernels_neon, kernels_sve;
