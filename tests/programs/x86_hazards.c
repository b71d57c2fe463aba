// With x86_hazards.S, in the manner of translated.c. "bytes FUNCTION COUNT" gives what one loads and stores.
#define _GNU_SOURCE
#include "translated.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>

enum { WORDS = 100, INTERRUPTIONS = 500, COPIED_BYTES = 1 << 20, GATHERED = 1 << 16, RETURN_BYTES = 8 };

long add_long(uint64_t *to, const uint64_t *from, long words), odd_branches(void), patched(void);
double count_down(long rounds), wrap_around(int half), storm(long rounds);
void copy_string(void *to, const void *from, long bytes),
    add_masked(long rounds, int mask, const double *lanes);
typedef void Gather(const double *values, const int *indices, long count);
Gather gather, gather_wide;
extern const char storm_start[], storm_end[];

ADDER(beside_generated)

static volatile long interruptions, wrong_registers;

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_RIP] < (greg_t)storm_start || registers[REG_RIP] >= (greg_t)storm_end)
        return;
    interruptions++;
    for (int i = REG_R8; i <= REG_RCX; i++)
        wrong_registers += i != REG_RDI && registers[i] != 1000 + i - (i > REG_RDI);
}

static void run_storm(void)
{
    double total = 0;
    sigaction(SIGALRM, &(struct sigaction){ .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO }, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
    while (interruptions < INTERRUPTIONS) {
        double sum = storm(ROUNDS);
        wrong_registers += sum != 2 * ROUNDS;
        total += sum;
    }
    setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
    fprintf(stderr, "flops storm %.0f\n", total);
    printf("wrong registers %ld\n", wrong_registers);
}

// Each value is in a line of its own. "lines FUNCTION COUNT" gives how many it must fetch.
static void run_gather(const char *name, Gather *function)
{
    static int indices[GATHERED];
    for (int i = 0; i < GATHERED; i++)
        indices[i] = -8 * i;
    double *values = calloc(GATHERED, 64);
    function(&values[8 * (GATHERED - 1)], indices, GATHERED);
    printf("bytes %s %d\n", name, (4 + 8) * GATHERED + RETURN_BYTES);
    printf("lines %s %d\n", name, GATHERED + GATHERED / 16);
}

static void run_vectors(void)
{
    if (__builtin_cpu_supports("avx2"))
        run_gather("gather", gather);
    if (__builtin_cpu_supports("avx512f")) {
        run_gather("gather_wide", gather_wide);
        add_masked(ROUNDS, 0xf15, (const double[8]){ 0 });
        SAY_FLOPS(add_masked, 3.0 * ROUNDS);
        printf("bytes add_masked %d\n", 3 * 8 * ROUNDS + RETURN_BYTES);
    }
}

KERNEL static long call_patched(void)
{
    return patched() + 1;
}

// A direct call must not lead to the copy of what was there before.
static void run_patches(void)
{
    for (int value = 1; value <= 3; value++) {
        mprotect((void *)patched, 1, PROT_READ | PROT_WRITE);
        memcpy((char *)patched + 1, &value, sizeof value);
        mprotect((void *)patched, 1, PROT_READ | PROT_EXEC);
        printf("patched %ld %ld\n", call_patched(), call_patched());
    }
}

// For a fifth of a second.
static void *run_generated(void *unused)
{
    // 1: dec %rdi; jnz 1b; ret
    static const uint8_t countdown[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
    void *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, countdown, sizeof countdown);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 5;)
        ((void (*)(long))code)(1000000);
    return unused;
}

int main(int count, char **arguments)
{
    if (count > 1 && strcmp(arguments[1], "generated") == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_generated, NULL);
        pthread_join(thread, NULL);
        SAY_FLOPS(beside_generated, beside_generated(ROUNDS));
        return 3;
    }
    uint64_t full[WORDS], one[WORDS] = { 1 };
    memset(full, 0xff, sizeof full);
    printf("carry %ld\n", add_long(full, one, WORDS));
    printf("branches %ld\n", odd_branches());
    SAY_FLOPS(count_down, count_down(0) + count_down(ROUNDS));
    SAY_FLOPS(wrap_around, wrap_around(ROUNDS));
    static char from[COPIED_BYTES], to[COPIED_BYTES];
    copy_string(to, from, COPIED_BYTES);
    printf("bytes copy_string %d\n", 2 * COPIED_BYTES + RETURN_BYTES);
    run_vectors(); // within the first burst of tracing
    run_patches();
    run_storm();
    return 3;
}
