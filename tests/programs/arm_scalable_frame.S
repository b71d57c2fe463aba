// `spill` keeps two SVE vectors and then its return address on the stack. Its rule is as GCC writes it.
    .arch armv8.2-a+sve
    .text
    .globl main
    .type main, %function
main:
    .cfi_startproc
    .cfi_undefined x30
    bl spill
    brk 0
    .cfi_endproc
    .size main, . - main

    .type spill, %function
spill:
    .cfi_startproc
    str x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x30, -16
    addvl sp, sp, -2
    // The frame address is sp + VG * 16 + 16.
    .cfi_escape 0x0f, 0x0a, 0x8f, 0x00, 0x92, 0x2e, 0x00, 0x40, 0x1e, 0x23, 0x10, 0x22
    b .
    .cfi_endproc
    .size spill, . - spill

    .section .note.GNU-stack, "", %progbits
