// The ways between the program and the dispatcher. The base of gs is the Thread, whose stack ends there too.
// glue.c knows what the program's state is between each two labels.
#include "inject/translator/thread.h"

#include <asm/prctl.h>
#include <sys/syscall.h>

#define SIG_SETMASK 2
#define SAVED(number) (THREAD_REGISTERS + 8 * number)
#define SAVED_FLAGS SAVED(32)
#define VECTORS (THREAD_MACHINE + MACHINE_VECTORS)
// SSE, AVX and the three parts of AVX-512. The translator touches no other state.
#define VECTOR_PARTS 0xe6

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro each_register action
    .set number, 0
    .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \action \name, number
    .set number, number + 1
    .endr
.endm

.macro save name, number
    mov %\name, %gs:SAVED(\number)
.endm

.macro restore name, number
    mov %gs:SAVED(\number), %\name
.endm

// It keeps the flags. rsi has the new mask, and rdx a place for the old one.
.macro set_signal_mask
    mov $SIG_SETMASK, %edi
    mov $8, %r10d
    mov $SYS_rt_sigprocmask, %eax
    syscall
.endm

.macro adopt thread
    mov \thread, %rsi
    mov $ARCH_SET_GS, %edi
    mov $SYS_arch_prctl, %eax
    syscall
.endm

.macro vectors instruction
    mov $VECTOR_PARTS, %eax
    xor %edx, %edx
    \instruction %gs:VECTORS
.endm

.text

label backend_take_over
    endbr64
    push %rax
    call translator_start
    pop %rcx
    test %rax, %rax
    jnz 1f
    ret
1:  adopt %rax
    lea glue_enter(%rip), %rax
    mov %rax, %gs:THREAD_MACHINE + MACHINE_ENTER
    mov (%rsp), %rax
    mov %rax, %gs:THREAD_PC
    pop %rax
    jmp glue_enter

label glue_miss
    mov %r11, %gs:THREAD_PC
    movq $0, %gs:THREAD_EXIT
label glue_missed
    mov %gs:THREAD_SPILLS, %r11
    mov %gs:THREAD_SPILLS + 8, %rcx
label glue_enter
    each_register save
label glue_saved
    lea all_signals(%rip), %rsi
    mov %gs:THREAD_STACK, %rdx
    lea THREAD_SIGNAL_MASK(%rdx), %rdx
    set_signal_mask
    mov %gs:THREAD_STACK, %rsp
    pushf
    popq %gs:SAVED_FLAGS
    cld
label glue_run
    mov %gs:THREAD_STACK, %rsp
    vectors xsave
    mov %rsp, %rdi
    call dispatch
leave:
    vectors xrstor
    lea THREAD_SIGNAL_MASK(%rsp), %rsi
    xor %edx, %edx
    pushq %gs:SAVED_FLAGS
    popf
    restore rsp, 4
    set_signal_mask
label glue_left
    each_register restore
    jmp *%gs:THREAD_NEXT
label glue_end

label backend_return_from_signal
    restore rsp, 4
    mov $SYS_rt_sigreturn, %eax
    syscall

label backend_clone
    push %rbx
    push %rbp
    mov %rdi, %rbx
    mov %rsp, %rbp
    mov SAVED(0)(%rbx), %rax
    mov SAVED(7)(%rbx), %rdi
    mov SAVED(6)(%rbx), %rsi
    mov SAVED(2)(%rbx), %rdx
    mov SAVED(10)(%rbx), %r10
    mov SAVED(8)(%rbx), %r8
    mov SAVED(4)(%rbx), %rsp
    syscall
    test %rax, %rax
    jz 1f
    mov %rbp, %rsp
    pop %rbp
    pop %rbx
    ret
1:  mov %rsp, SAVED(4)(%rbx)
    adopt %rbx
    mov %rbx, %rsp
    mov %rbx, %rdi
    call dispatch_child
    jmp leave

.section .rodata
all_signals:
    .quad -1

.section .note.GNU-stack, "", @progbits
