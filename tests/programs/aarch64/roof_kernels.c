// Runs the AArch64 kernels that measure roofs, and prints the FLOPs or bytes that each claims. The one that
// only reads has no row in a report.
#include "collect/roofs/kernels.h"

#include <stdio.h>
#include <sys/auxv.h>

enum { TURNS = 10 };

_Alignas(SWEEP_STEP_BYTES) static char memory[2 * SWEEP_STEP_BYTES];

static void run(const Kernels *set)
{
    printf("flops doubles_apart %lu\n", set->apart[0](TURNS));
    printf("flops floats_apart %lu\n", set->apart[1](TURNS));
    printf("flops doubles_fused %lu\n", set->fused[0](TURNS));
    printf("flops floats_fused %lu\n", set->fused[1](TURNS));
    printf("bytes sweep_add %lu\n", set->add(memory, sizeof memory));
    printf("bytes sweep_update %lu\n", set->update(memory, sizeof memory));
}

void run_roof_kernels(void)
{
    run(getauxval(AT_HWCAP) & HWCAP_SVE ? &kernels_sve : &kernels_neon);
}
