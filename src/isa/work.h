// The sums that a roofline takes of instructions.
#pragma once

#include "isa/instruction.h"

// As in WorkRecord.
typedef enum {
    WORK_INSTRUCTIONS,
    WORK_DOUBLE_FLOPS,
    WORK_SINGLE_FLOPS,
    WORK_HALF_FLOPS,
    WORK_FUSED_FLOPS,
    WORK_MASKED_FLOPS,
    WORK_FLOPS_128,
    WORK_FLOPS_256,
    WORK_FLOPS_512,
    WORK_LOADED_BYTES,
    WORK_STORED_BYTES,
    WORK_MASKED_BYTES,
    WORK_COUNT,
} WorkKind;

// Each adds to `work`, which is by WorkKind.

static inline void work_add_arithmetic(uint32_t *work, const Instruction *instruction)
{
    static const WorkKind by_precision[PRECISION_COUNT] = {
        [PRECISION_HALF] = WORK_HALF_FLOPS,
        [PRECISION_SINGLE] = WORK_SINGLE_FLOPS,
        [PRECISION_DOUBLE] = WORK_DOUBLE_FLOPS,
        [PRECISION_EXTENDED] = WORK_DOUBLE_FLOPS,
    };
    unsigned flops = instruction->flops, width = instruction->vector_bytes;
    work[by_precision[instruction->precision]] += flops;
    work[WORK_FUSED_FLOPS] += instruction->is_fused ? flops : 0;
    work[WORK_MASKED_FLOPS] += instruction->mask_kind ? flops : 0;
    work[width <= 16 ? WORK_FLOPS_128 : width <= 32 ? WORK_FLOPS_256 : WORK_FLOPS_512] += width ? flops : 0;
}

static inline void work_add_accesses(uint32_t *work, const Instruction *instruction)
{
    for (const Access *access = instruction->accesses;
         access < instruction->accesses + instruction->access_count; access++) {
        work[WORK_LOADED_BYTES] += access->reads * access->size;
        work[WORK_STORED_BYTES] += access->writes * access->size;
        work[WORK_MASKED_BYTES] += access->is_masked * (access->reads + access->writes) * access->size;
    }
}
