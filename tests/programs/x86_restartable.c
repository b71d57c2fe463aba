// Spins in a restartable sequence until a signal has come, and says whether the kernel broke the sequence
// off.
#include <signal.h>
#include <stdio.h>
#include <sys/rseq.h>
#include <sys/time.h>

static volatile int signals;

static void count_signal(int number)
{
    signals += !!number;
}

__attribute__((noinline)) static int is_restarted(struct rseq *area)
{
    __asm__ goto(".pushsection .data; .balign 32; 3: .quad 0, 1f, 2f - 1f, 4f; .popsection\n"
                 "movl $0, %[signals]\n"
                 "lea 3b(%%rip), %%rax; mov %%rax, %[current]\n"
                 "1: cmpl $3, %[signals]; jl 1b\n"
                 "2: jmp 5f; .long %c[signature]; 4: jmp %l[restarted]; 5:"
                 :
                 : [current] "m"(area->rseq_cs), [signals] "m"(signals), [signature] "i"(RSEQ_SIG)
                 : "rax", "memory", "cc"
                 : restarted);
    return 0;
restarted:
    return 1;
}

int main(void)
{
    signal(SIGALRM, count_signal);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 1000 }, { 0, 1000 } }, NULL);
    printf("restarted %d\n",
           is_restarted((struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset)));
    return 0;
}
