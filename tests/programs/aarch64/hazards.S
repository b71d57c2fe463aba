// What a translator for AArch64 could get wrong, and a compiler will not write on demand.
    .arch armv8.5-a+sve
    .text

    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm

    .macro end name
    .size \name, . - \name
    .endm

    .macro each_kept operation
    .irp n, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26
    \operation \n
    .endr
    .endm

    .macro fill n
    mov x\n, 1000 + \n
    .endm

    .macro add_up n
    add x0, x0, x\n
    .endm

    .macro each_saved operation
    \operation x19, x20, [sp, 16]
    \operation x21, x22, [sp, 32]
    \operation x23, x24, [sp, 48]
    \operation x25, x26, [sp, 64]
    \operation x27, x28, [sp, 80]
    .endm

// storm(rounds) takes every kind of branch with nearly all registers live, for signals to interrupt.
// A round has 8 additions, whose sum is its result. It traps if the flags or a register change.
    function storm
    stp x29, x30, [sp, -112]!
    mov x29, sp
    each_saved stp
    mov x28, x0
    movi d0, 0
    each_kept fill
    .global storm_start, storm_end
storm_start:
    mov x27, 6
1:  ldr d1, one
    fadd d0, d0, d1
    subs x27, x27, 1
    b.ne 1b
    bl 4f
    adr x30, 4f
    blr x30
    add x27, sp, 96
2:  ldaxr x0, [x27]
    tbnz x28, 62, 3f
    stlxr w8, x0, [x27]
    cbnz w8, 2b
3:  mov x8, 173 // getppid, which runs in the cache
    svc 0
    tst x28, 15
    b.ne 5f
    mov x8, 215 // munmap, which the translator watches; of an address that it refuses
    mov x0, 1
    cmp x28, x28
    svc 0
    b.eq 5f
    udf 1
4:  fadd d0, d0, d1
    ret
5:  subs x28, x28, 1
    b.ne storm_start
storm_end:
    mov x0, 0
    each_kept add_up
    mov x1, 25 * 1000 + 26 * 27 / 2 - 8
    cmp x0, x1
    b.eq 6f
    udf 2
6:  each_saved ldp
    ldp x29, x30, [sp], 112
    ret
    end storm

    .balign 16
one:
    .double 1, 2
word:
    .word -5
single:
    .float 4

// Loads of every size from beside the code. They add up to 2^32 - 10 + 1 + 2 + 4.
    function literals
    prfm pldl1keep, one
    ldr wzr, word
    ldr w0, word
    ldrsw x1, word
    add x0, x0, x1
    ldr q0, one
    fcvtzs v0.2d, v0.2d
    addp d0, v0.2d
    fmov x1, d0
    add x0, x0, x1
    ldr s0, single
    fcvtzs x1, s0
    add x0, x0, x1
    ldr x1, one
    adrp x2, one
    ldr x2, [x2, :lo12:one]
    sub x1, x1, x2
    add x0, x0, x1
    ret
    end literals

// Jumps through the registers that a look-up borrows, and counts the bits of its argument with tbz.
    function branches
    mov x2, x30
    mov x1, 0
    mov x17, 100
    adr x16, 1f
    br x16
1:  add x1, x1, x17
    mov x16, 200
    adr x17, 2f
    br x17
2:  add x1, x1, x16
3:  lsr x0, x0, 1
    tbz x0, 0, 4f
    add x1, x1, 1
4:  tbnz x0, 1, 3b
    cmp x0, 1
    b.hi 3b
    mov x0, x1
    ret x2
    end branches

// add_if_even(counter) as Clang lays out a compare-and-swap: the store comes before the load. It makes one
// addition if it stores, and two if not.
    function add_if_even
    b 2f
1:  stlxr w2, x1, [x0]
    cbnz w2, 2f
    b 3f
2:  ldaxr x1, [x0]
    add x1, x1, 1
    tbnz x1, 0, 1b
    clrex
    fadd d0, d0, d0
3:  fadd d0, d0, d0
    ret
    end add_if_even

// Returns its argument, which it keeps under the stack pointer as Go does a frame pointer.
    function under_stack
    stur x0, [sp, -8]
    adr x0, 1f
    br x0
1:  ldur x0, [sp, -8]
    ret
    end under_stack

// Every form of signed branch, each of which adds 1.
    function signed_branches
    pacibsp
    stp x29, x30, [sp, -16]!
    mov x0, 0
    adr x1, 3f
    paciza x1
    blraaz x1
    adr x17, 3f
    mov x16, 7
    pacia x17, x16
    blraa x17, x16
    adr x16, 3f
    mov x17, 8
    pacib x16, x17
    blrab x16, x17
    adr x30, 3f
    pacia x30, sp
    blraa x30, sp
    adr x1, 1f
    mov x2, 9
    pacib x1, x2
    brab x1, x2
1:  adr x1, 2f
    pacizb x1
    brabz x1
2:  add x0, x0, 2
    ldp x29, x30, [sp], 16
    retab
3:  paciasp
    add x0, x0, 1
    retaa
    end signed_branches

// sve_survives(bytes) keeps whole vectors, predicates and the first-fault register across code that has not run
// before, as the translator's system calls would clear them. It stores a vector of indices, and returns 3 + 5.
    function sve_survives
    mov x2, x30
    index z31.b, 0, 1
    ptrue p0.b, vl3
    wrffr p0.b
    ptrue p0.b, vl5
    ptrue p15.b
    bl 1f
    str z31, [x0]
    rdffr p1.b
    cntp x0, p15, p1.b
    incp x0, p0.b
    ret x2
1:  ret
    end sve_survives

// It lies at the end of a page of any size.
    .balign 65536
    .skip 65536 - 8
    function patched
    mov x0, 0
    ret
    end patched

// Sets the thread pointer to what it is, which makes the thread go on natively where no jump may land.
    .balign 65536
    function guarded
    bti c
    mrs x1, tpidr_el0
    mov x16, 40
    mov x17, 2
    msr tpidr_el0, x1
    add x0, x16, x17
    ret
    end guarded
    .balign 65536

    .section .note.GNU-stack, "", %progbits
