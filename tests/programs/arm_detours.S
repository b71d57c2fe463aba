// AArch64 functions with no unwind tables, each with another kind of frame. Each calls the next.
    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm

    .macro spin
    mov x9, #3
1:  subs x9, x9, #1
    b.ne 1b
    .endm

    .text
    function with_record
    stp x29, x30, [sp, #-48]!
    mov x29, sp
    spin
    bl without_record
    ldp x29, x30, [sp], #48
    ret
    .size with_record, . - with_record

    function without_record
    sub sp, sp, #80
    str x30, [sp, #40]
    bl with_variable_frame
    spin
    ldr x30, [sp, #40]
    add sp, sp, #80
    ret
    .size without_record, . - without_record

    function with_variable_frame
    stp x29, x30, [sp, #-32]!
    mov x29, sp
    mov x9, #96
    sub sp, sp, x9
    spin
    bl called_back
    mov sp, x29
    ldp x29, x30, [sp], #32
    ret
    .size with_variable_frame, . - with_variable_frame

    function leaf
    stp d8, d9, [sp, #-16]!
    spin
    ldp d8, d9, [sp], #16
    ret
    .size leaf, . - leaf

    .section .note.GNU-stack, "", %progbits
