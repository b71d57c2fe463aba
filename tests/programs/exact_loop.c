// exact_loop TURNS: runs two instructions a turn, and as many others whatever TURNS of the same length is.
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long left = argc == 2 ? strtoul(argv[1], NULL, 10) : 1;
#if defined(__aarch64__)
    __asm__ volatile("1: sub %0, %0, 1; cbnz %0, 1b" : "+r"(left));
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#endif
    return 0;
}
