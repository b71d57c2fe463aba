// Code that compilers seldom write, and that a translator could get wrong. See x86_hazards.c.
.macro function name
    .globl \name
    .type \name, @function
\name:
.endm

.macro end name
    .size \name, . - \name
.endm

.text

// Adds the number in rsi to that in rdi, of rdx words each. The carry lives through the loop and after it.
function add_long
    xor %eax, %eax
    mov %rdx, %rcx
1:  mov (%rsi, %rax, 8), %rdx
    adc %rdx, (%rdi, %rax, 8)
    lea 1(%rax), %rax
    dec %rcx
    jnz 1b
    setc %al
    movzbl %al, %eax
    ret
end add_long

// rdi additions, by the branches that have no long form.
function count_down
    mov %rdi, %rcx
    pxor %xmm0, %xmm0
    jrcxz 2f
1:  addsd one(%rip), %xmm0
    loop 1b
2:  ret
end count_down

// 2 * rdi additions, as a counter of 32 bits passes through 0.
function wrap_around
    mov %edi, %eax
    neg %eax
    pxor %xmm0, %xmm0
1:  addsd one(%rip), %xmm0
    inc %eax
    cmp %edi, %eax
    jne 1b
    ret
end wrap_around

// 1 if the flags, r11 and rcx outlive an indirect jump and a return that pops, and a call gives its address.
function odd_branches
    mov $11, %r11d
    mov $12, %ecx
    push %rax
    call 2f
    jnc 4f
    call 1f
1:  pop %rax
    lea 1b(%rip), %rdx
    sub %rdx, %rax
    lea -23(%r11, %rcx), %rdx
    or %rdx, %rax
    jnz 4f
    // The jump leads into the constant, which reads as `inc %eax; ret`.
    jmp 5f + 1
5:  mov $0x90c3c0ff, %eax
2:  lea 3f(%rip), %rax
    stc
    jmp *%rax
3:  ret $8
4:  xor %eax, %eax
    ret
end odd_branches

// Copies rdx bytes from rsi to rdi. Here and below, an addition earns the function a row in the report.
function copy_string
    mov %rdx, %rcx
    rep movsb
    addsd %xmm0, %xmm0
    ret
end copy_string

// rdi rounds of two additions, with every register and the red zone in use, for signals to look at.
function storm
    .irp name, rbx, rbp, r12, r13, r14, r15
    push %\name
    .endr
    .set value, 1000
    .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rsi, rbp, rbx, rdx, rax, rcx
    mov $value, %\name
    .set value, value + 1
    .endr
    movq $77, -128(%rsp)
    pxor %xmm0, %xmm0
    lea 2f(%rip), %rax
    mov %rax, -16(%rsp)
    mov $1012, %eax
    clc
    .globl storm_start, storm_end
storm_start:
    cmc
    jmp 1f
1:  call 4f
    jmp *-16(%rsp)
2:  addsd one(%rip), %xmm0
    cmc
    jc 3f
    dec %rdi
    jnz storm_start
    jmp 3f
4:  addsd one(%rip), %xmm0
    ret
storm_end:
3:  cmpq $77, -128(%rsp)
    je 5f
    pxor %xmm0, %xmm0
5:  .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
    .endr
    ret
end storm

// rdi rounds of an addition in the lanes that the bits of esi name, and a load of them from rdx.
function add_masked
    kmovw %esi, %k1
    vpxor %xmm0, %xmm0, %xmm0
1:  vaddpd (%rdx), %zmm0, %zmm0{%k1}
    dec %rdi
    jnz 1b
    vzeroupper
    ret
end add_masked

// Gathers rdx doubles from rdi, by the 32-bit indices at rsi.
function gather
1:  vmovdqu (%rsi), %xmm1
    vpcmpeqd %ymm2, %ymm2, %ymm2
    vgatherdpd %ymm2, (%rdi, %xmm1, 8), %ymm0
    add $16, %rsi
    sub $4, %rdx
    jg 1b
    vzeroupper
    addsd %xmm0, %xmm0
    ret
end gather

// The same, with AVX-512.
function gather_wide
1:  vpmovsxdq (%rsi), %zmm25
    kxnorw %k0, %k0, %k2
    vgatherqpd (%rdi, %zmm25, 8), %zmm0{%k2}
    add $32, %rsi
    sub $8, %rdx
    jg 1b
    vzeroupper
    addsd %xmm0, %xmm0
    ret
end gather_wide

// Returns the constant that is 1 byte into it, and has a page to itself.
.balign 4096
function patched
    mov $0, %eax
    ret
end patched
.balign 4096

.section .rodata
one:
    .double 1

.section .note.GNU-stack, "", @progbits
