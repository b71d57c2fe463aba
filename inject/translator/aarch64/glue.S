// The ways between the program and the dispatcher.
//
// Every jump to an address in a register leaves that register changed, so the way back is rt_sigreturn, with
// a frame in the Thread. It also unblocks signals, and restores what system calls lose of SVE's registers.
#include "inject/translator/thread.h"

#include <asm/unistd.h>

#define SIG_SETMASK 2
#define REGISTER(number) (THREAD_REGISTERS + 8 * (number))

    .arch armv8-a+sve
    .text

.macro entry name
    .globl \name
    .hidden \name
\name:
.endm

.macro function name
    .type \name, %function
    entry \name
.endm

// Leaves the address of the word that holds the current Thread in `to`.
.macro slot to, scratch
    mrs \to, tpidr_el0
    adrp \scratch, thread_slot_offset
    ldr \scratch, [\scratch, :lo12:thread_slot_offset]
    add \to, \to, \scratch
.endm

function backend_take_over
    stp x29, x30, [sp, -16]!
    mov x29, sp
    bl translator_start
    ldp x29, x30, [sp], 16
    cbnz x0, 1f
    ret
1:  slot x1, x2
    str x0, [x1]
    stp x16, x17, [sp, -PAIR_BYTES]!
    mov x16, x30
    .size backend_take_over, . - backend_take_over

// Up to the system call, a signal may come. The flags stay as they are.
function glue_missed
    mov x17, 0
entry glue_enter
    stp x0, x1, [sp, -16]!
    slot x0, x1
    ldr x0, [x0]
    stp x2, x3, [x0, REGISTER(2)]
    str x8, [x0, REGISTER(8)]
entry glue_stored
    stp x4, x5, [x0, REGISTER(4)]
    stp x6, x7, [x0, REGISTER(6)]
    .irp n, 9, 10, 11, 12, 13, 14, 15, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
    str x\n, [x0, REGISTER(\n)]
    .endr
    ldp x1, x2, [sp]
    stp x1, x2, [x0, REGISTER(0)]
    ldp x1, x2, [sp, 16]
    stp x1, x2, [x0, REGISTER(16)]
    add x1, sp, 16 + PAIR_BYTES
    mrs x2, nzcv
    stp x1, x2, [x0, REGISTER(31)]

    add x1, x0, THREAD_MACHINE + MACHINE_FPSIMD
    mrs x2, fpsr
    str w2, [x1, 8]
    mrs x2, fpcr
    str w2, [x1, 12]
    add x1, x1, 16
    .irp four, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, \
               v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d
    st1 {\four}, [x1], 64
    .endr

    adrp x1, saves_sve
    ldrb w2, [x1, :lo12:saves_sve]
    strb w2, [x0, THREAD_MACHINE + MACHINE_HOLDS_SVE]
    cbz x2, 1f
    add x1, x0, THREAD_MACHINE + MACHINE_SVE + 16
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    str z\n, [x1, \n, mul vl]
    .endr
    addvl x1, x1, 16
    addvl x1, x1, 16
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    str p\n, [x1, \n, mul vl]
    .endr
    rdffr p0.b
entry glue_reads_ffr
    str p0, [x1, 16, mul vl]
    ldr p0, [x1]
entry glue_has_ffr

1:  add x2, x0, THREAD_SIGNAL_MASK
    adr x1, every_signal
    mov x0, SIG_SETMASK
    mov x3, 8
    mov x8, __NR_rt_sigprocmask
    svc 0
entry glue_blocked
    sub x0, x2, THREAD_SIGNAL_MASK
    str x16, [x0, THREAD_PC]
    str x17, [x0, THREAD_EXIT]
    .size glue_missed, . - glue_missed

function glue_dispatch
    adr x20, dispatch
call_and_leave:
    mov x19, x0
    ldr x1, [x0, THREAD_STACK]
    mov sp, x1
    mov x29, 0
    blr x20
    mov x0, x19
    bl frame_to_leave
    .size glue_dispatch, . - glue_dispatch

function glue_return_from_signal
    mov sp, x0
    mov x8, __NR_rt_sigreturn
    svc 0
    .size glue_return_from_signal, . - glue_return_from_signal

// The kernel keeps every register but x0. The child of vfork() uses its parent's slot meanwhile.
function glue_clone
    mov x9, x0
    mov w10, w1
    mov x11, sp
    slot x12, x13
    ldr x13, [x12]
    ldr x14, [x9, REGISTER(31)]
    mov sp, x14
    ldp x0, x1, [x9, REGISTER(0)]
    ldp x2, x3, [x9, REGISTER(2)]
    ldp x4, x5, [x9, REGISTER(4)]
    ldr x8, [x9, REGISTER(8)]
    svc 0
    cbz x0, 1f
    mov sp, x11
    str x13, [x12]
    ret
1:  tbz w10, 0, 2f
    slot x12, x13
    str x9, [x12]
2:  mov x0, x9
    mov x1, sp
    str x1, [x0, REGISTER(31)]
    adr x20, dispatch_child
    b call_and_leave
    .size glue_clone, . - glue_clone

    .balign 8
every_signal:
    .quad -1

    .section .note.GNU-stack, "", %progbits
