// Reads memory whose place is known: far_memory MODE MS [CPU...]
//
// - alone MS: one thread fills a block and reads it. With 0 it goes on, and prints a dot each 20 ms.
// - split MS: it reads blocks on nodes 0 and 3, in the ratio 3 to 1.
// - serial MS CPU...: a thread on each CPU reads a block that the first thread has filled.
// - parallel MS CPU...: each fills its own.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK_BYTES = 16 << 20, PAGE_BYTES = 4096, THREADS_MAX = 8, BIND = 2 };

static long wanted_ms;

// The lab's stand-ins for hardware look for the mark beside the address. An emulator takes interrupts only
// between its blocks of code, which end where a page does: so the load comes last in one.
void read_pages(const char *start, const char *end);
__asm__(".text; .balign 4096; .type read_pages, %function\n"
#ifdef __aarch64__
        ".skip 4096 - 24\n"
        "read_pages: .cfi_startproc\n"
        "   mov x9, x27; mov x10, x28; mov x28, x0; ldr x27, 2f\n"
        "1: add x28, x28, 64; ldr x0, [x28, -8]\n"
        "   cmp x28, x1; b.lo 1b\n"
        "   mov x27, x9; mov x28, x10; ret\n"
        "2: .quad 0x736f6e64656c6162\n"
#else
        ".skip 4096 - 27\n"
        "read_pages: .cfi_startproc\n"
        "   mov %r14, %r8; mov %r15, %r9; mov %rdi, %r15; movabs $0x736f6e64656c6162, %r14\n"
        "1: add $64, %r15; mov -8(%r15), %rax\n"
        "   cmp %rsi, %r15; jb 1b\n"
        "   mov %r8, %r14; mov %r9, %r15; ret\n"
#endif
        ".cfi_endproc; .size read_pages, . - read_pages");

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Only the milliseconds in which it ran count, however busy the host is.
__attribute__((noinline)) static void sweep(char *const *blocks, int count)
{
    enum { STEP_BYTES = 256 << 10 };
    long last_ms = 0, ran_ms = 0;
    for (long turn = 0; !wanted_ms || ran_ms < wanted_ms; turn++) {
        const char *start = blocks[turn % count] + turn / count * STEP_BYTES % BLOCK_BYTES;
        read_pages(start, start + STEP_BYTES - 64);
        long ms = now_ms();
        ran_ms += ms != last_ms;
        if (!wanted_ms && ms != last_ms && ran_ms % 20 == 0 && write(STDOUT_FILENO, ".", 1) != 1)
            return;
        last_ms = ms;
    }
}

__attribute__((noinline)) static char *fill(char *block)
{
    memset(block, 1, BLOCK_BYTES); // the first touch
    return block;
}

static char *block_on(int node)
{
    char *block = mmap(NULL, BLOCK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    unsigned long nodes = 1UL << node;
    if (syscall(SYS_mbind, block, BLOCK_BYTES, BIND, &nodes, 64, 0) != 0)
        abort();
    return fill(block);
}

static void run_on(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
}

typedef struct {
    pthread_t thread;
    int cpu;
    char *block;
    bool fills;
} Member;

static void *work(void *context)
{
    Member *member = context;
    run_on(member->cpu);
    if (member->fills)
        fill(member->block);
    sweep(&member->block, 1);
    return NULL;
}

static void run_team(char **cpus, int count, bool is_parallel)
{
    Member team[THREADS_MAX];
    run_on((int)strtol(cpus[0], NULL, 10));
    for (int i = 0; i < count; i++) {
        team[i] = (Member){ .cpu = (int)strtol(cpus[i], NULL, 10),
                            .block = malloc(BLOCK_BYTES),
                            .fills = is_parallel };
        if (!is_parallel)
            fill(team[i].block);
    }
    for (int i = 0; i < count; i++)
        pthread_create(&team[i].thread, NULL, work, &team[i]);
    for (int i = 0; i < count; i++)
        pthread_join(team[i].thread, NULL);
}

int main(int count, char **words)
{
    static char *blocks[4];
    if (count < 3 || count - 3 > THREADS_MAX)
        return 2;
    wanted_ms = strtol(words[2], NULL, 10);
    if (count > 3) {
        run_team(words + 3, count - 3, strcmp(words[1], "parallel") == 0);
    } else if (strcmp(words[1], "split") == 0) {
        blocks[0] = blocks[1] = blocks[2] = block_on(0);
        blocks[3] = block_on(3);
        sweep(blocks, 4);
    } else {
        blocks[0] = fill(malloc(BLOCK_BYTES)); // the allocation
        sweep(blocks, 1);
    }
    return 0;
}
