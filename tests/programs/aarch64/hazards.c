// Prints the same with and without a translator for AArch64. With hazards.S, roof_kernels.c and -O3.
// A line "flops FUNCTION COUNT" or "bytes FUNCTION COUNT" gives the work that a function has done.
#define _GNU_SOURCE
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define KERNEL __attribute__((noipa))
#define SVE __attribute__((noipa, target("arch=armv8.2-a+sve")))

enum { ROUNDS = 5000, LENGTH = 1003, REPEATS = 100, THREADS = 3 };

double storm(long rounds);
long literals(void), branches(long bits), signed_branches(void), sve_survives(uint8_t *bytes), guarded(void);
long under_stack(long value), patched(void);
void add_if_even(long *counter), run_roof_kernels(void);
extern const char storm_start[], storm_end[];

static volatile long interruptions, wrong_contexts;
static long shared_count;
static double x[LENGTH], y[LENGTH];
static float narrow[LENGTH];

static void on_timer(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    const uint64_t *record = *(const uint64_t **)__builtin_frame_address(0);
    if (machine->pc < (uint64_t)storm_start || machine->pc >= (uint64_t)storm_end)
        return;
    interruptions++;
    wrong_contexts += machine->sp != machine->regs[29] || record[0] != machine->regs[29];
    for (unsigned n = 1; n <= 26; n++)
        wrong_contexts += n != 8 && machine->regs[n] != 1000 + n;
}

static void set_timer(long period_us)
{
    struct sigaction action = { .sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART };
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){ { 0, period_us }, { 0, period_us } }, NULL);
}

// Exclusive pairs: one straight, and one with a branch between its load and its store.
static void *count_atomically(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        long seen = __atomic_add_fetch(&shared_count, 1, __ATOMIC_SEQ_CST) - 1;
        while (!__atomic_compare_exchange_n(&shared_count, &seen, seen + 1, 0, __ATOMIC_SEQ_CST,
                                            __ATOMIC_RELAXED))
            ;
    }
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_atomically, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < REPEATS; i++)
        add_if_even(&shared_count);
    printf("atomic %ld\n", shared_count);
    printf("flops add_if_even %d\n", 1 + 2 * (REPEATS - 1));
}

KERNEL static void neon_axpy(double *restrict to, const double *restrict from, long length)
{
    for (long i = 0; i < length; i++)
        to[i] += 0.5 * from[i];
}

SVE static void sve_axpy(double *restrict to, const double *restrict from, long length)
{
    for (long i = 0; i < length; i++)
        to[i] += 0.5 * from[i];
}

// Its step is in a register, and it may end in its first round.
SVE static void sve_short(float *to, long length)
{
    long index = 0, step;
    __asm__ volatile("cntw %1; whilelo p0.s, xzr, %3\n"
                     "1: ld1w z0.s, p0/z, [%2, %0, lsl 2]; fadd z0.s, p0/m, z0.s, 1.0\n"
                     "st1w z0.s, p0, [%2, %0, lsl 2]; add %0, %0, %1; whilelo p0.s, %0, %3; b.any 1b"
                     : "+&r"(index), "=&r"(step)
                     : "r"(to), "r"(length)
                     : "v0", "p0", "cc", "memory");
}

// A loop whose predicate is set before it, as in a library's kernel for the edge of a matrix.
SVE static void sve_edge(long lanes, long rounds)
{
    __asm__ volatile("whilelo p1.d, xzr, %1; dup z0.d, 0\n"
                     "1: fadd z0.d, p1/m, z0.d, z0.d; subs %0, %0, 1; b.ne 1b"
                     : "+r"(rounds)
                     : "r"(lanes)
                     : "v0", "p1", "cc");
}

// Its lanes must be counted before the pair.
SVE static void sve_prefixed(void)
{
    __asm__ volatile("ptrue p1.d, vl1; movprfx z29, z28; fadd z29.d, p1/m, z29.d, z27.d" : : : "v29", "p1");
}

// A CPU may do anything at a copy of that `movprfx` with another instruction after it. QEMU does not mind.
static int count_parted_prefixes(void)
{
    enum { MOVPRFX = 0x0420bf9d, FADD = 0x65c0877d, SEARCHED_WORDS = 1 << 18 };
    FILE *maps = fopen("/proc/self/maps", "r");
    int parted = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *end;
        const uint32_t *words = (const uint32_t *)strtoul(line, &end, 16);
        for (int i = 0, is_cache = strstr(end, " rwxp ") != NULL; is_cache && i < SEARCHED_WORDS; i++)
            parted += words[i] == MOVPRFX && words[i + 1] != FADD;
    }
    fclose(maps);
    return parted;
}

static void run_sve(void)
{
    uint8_t bytes[256] = { 0 };
    long lanes = sve_survives(bytes), whole = 0;
    while (whole < 256 && bytes[whole] == whole)
        whole++;
    printf("sve %ld %ld\n", lanes, whole);
    for (int i = 0; i < REPEATS; i++) {
        sve_axpy(y, x, LENGTH);
        sve_short(narrow, i % 20);
        sve_edge(i % 2 ? 1 : whole / 8, 50);
    }
    sve_prefixed();
    printf("flops sve_prefixed 1\nparted prefixes %d\n", count_parted_prefixes());
    // The compiler masks the loads and stores of the last round, but not its arithmetic.
    printf("bytes sve_axpy %d\n", 24 * LENGTH * REPEATS);
    printf("flops sve_short %d\nbytes sve_short %d\n", 190 * REPEATS / 20, 8 * 190 * REPEATS / 20);
    printf("flops sve_edge %ld\n", (1 + whole / 8) * 50 * REPEATS / 2);
}

// The way back from the dispatcher is a return from a signal, which could reset these.
static void keep_modes(void)
{
    static char stack[1 << 16];
    stack_t after;
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    fesetround(FE_UPWARD);
    munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
    sigaltstack(NULL, &after);
    printf("modes %d %d\n", after.ss_sp == stack && !after.ss_flags, fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
}

static int leave_with_7(void *unused)
{
    (void)unused;
    return 7;
}

// The child shares its parent's thread-local storage, while both run.
static void clone_bare(void)
{
    _Alignas(16) static char stack[1 << 16];
    int status = 0;
    waitpid(clone(leave_with_7, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL), &status, 0);
    printf("clone %d\n", WEXITSTATUS(status));
}

// The kernel rounds a length up to its own size of page.
static void run_patches(void)
{
    uint32_t *code = (uint32_t *)patched;
    void *page = (void *)((uintptr_t)code & -getauxval(AT_PAGESZ));
    for (uint32_t value = 1; value <= 2; value++) {
        mprotect(page, 1, PROT_READ | PROT_WRITE);
        *code = 0xd2800000 | value << 5; // mov x0, value
        mprotect(page, 1, PROT_READ | PROT_EXEC);
        __builtin___clear_cache((char *)code, (char *)(code + 1));
        printf("patched %ld\n", patched());
    }
}

int main(void)
{
    printf("literals %ld\n", literals());
    printf("branches %ld\n", branches(0x5a5a));
    printf("under the stack %ld\n", under_stack(11));
    if (getauxval(AT_HWCAP) & HWCAP_PACA)
        printf("signed %ld\n", signed_branches());
    run_roof_kernels();
    keep_modes();
    run_patches();
    clone_bare();

    set_timer(173);
    printf("flops storm %.0f\n", storm(ROUNDS));
    printf("contexts %d %ld\n", interruptions > 0, wrong_contexts);
    set_timer(1009);
    run_threads();
    for (int i = 0; i < LENGTH; i++)
        x[i] = i;
    for (int i = 0; i < REPEATS; i++)
        neon_axpy(y, x, LENGTH);
    printf("flops neon_axpy %d\nbytes neon_axpy %d\n", 2 * LENGTH * REPEATS, 24 * LENGTH * REPEATS);
    if (getauxval(AT_HWCAP) & HWCAP_SVE)
        run_sve();
    set_timer(0);
    printf("axpy %.1f\n", y[LENGTH - 1]);

    if (getauxval(AT_HWCAP2) & HWCAP2_BTI)
        mprotect((void *)guarded, 65536, PROT_READ | PROT_EXEC | PROT_BTI);
    printf("guarded %ld\n", guarded());
    return 3;
}
