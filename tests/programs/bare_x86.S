// Hand-written functions with no unwind tables, which use the frame pointer's register for something else.
    .text
    .globl bare_leaf, bare_caller

    .type bare_leaf, @function
bare_leaf:
    push %rbx
    push %rbp
    mov %rdi, %rbp
    sub $40, %rsp
1:  dec %rbp
    jnz 1b
    add $40, %rsp
    pop %rbp
    pop %rbx
    ret
    .size bare_leaf, . - bare_leaf

    .type bare_caller, @function
bare_caller:
    push %rbp
    sub $16, %rsp
    xor %ebp, %ebp
    call *%rdi
    add $16, %rsp
    pop %rbp
    ret
    .size bare_caller, . - bare_caller

    .section .note.GNU-stack, "", @progbits
