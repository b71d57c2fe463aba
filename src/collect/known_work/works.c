#include "collect/known_work/known_work.h"

#include "base/files.h"
#include "base/parse.h"
#include "collect/affinity.h"
#include "collect/system/host.h"

#include <math.h>
#include <sched.h>
#include <sys/mman.h>

enum { TURNS = 50000 };

// A turn is 10 instructions, with 2 loads, 1 store and 2 branches, of which 1 is taken.
static void integer_round(G_GNUC_UNUSED const Arena *arena)
{
    uint64_t words[3] = { 1, 2 }, left = TURNS, a, b;
#if defined(__x86_64__)
    __asm__ volatile("1: mov (%3), %1; mov 8(%3), %2; add %2, %1; jz 2f; xor %0, %1; sub %2, %1; add %0, %1;"
                     "mov %1, 16(%3); dec %0; jnz 1b; 2:"
                     : "+&r"(left), "=&r"(a), "=&r"(b)
                     : "r"(words)
                     : "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("1: ldr %1, [%3]; ldr %2, [%3, 8]; add %1, %1, %2; cbz %1, 2f; eor %1, %1, %0;"
                     "sub %1, %1, %2; add %1, %1, %0; str %1, [%3, 16]; sub %0, %0, 1; cbnz %0, 1b; 2:"
                     : "+&r"(left), "=&r"(a), "=&r"(b)
                     : "r"(words)
                     : "cc", "memory");
#endif
}

// A round of TURNS instructions on registers that hold 0, which no CPU takes a slow path for.
#if defined(__x86_64__)
#define FLOAT_ROUND(name, instruction, after)                                         \
    static void name(G_GNUC_UNUSED const Arena *arena)                                \
    {                                                                                 \
        uint64_t left = TURNS;                                                        \
        __asm__ volatile("xorps %%xmm0, %%xmm0; xorps %%xmm1, %%xmm1; 1:" instruction \
                         "; dec %0; jnz 1b;" after                                    \
                         : "+r"(left)                                                 \
                         :                                                            \
                         : "cc", "xmm0", "xmm1");                                     \
    }

FLOAT_ROUND(add_double, "addsd %%xmm1, %%xmm0", "")
FLOAT_ROUND(add_single, "addss %%xmm1, %%xmm0", "")
FLOAT_ROUND(multiply_doubles_128, "mulpd %%xmm1, %%xmm0", "")
FLOAT_ROUND(multiply_singles_128, "mulps %%xmm1, %%xmm0", "")
FLOAT_ROUND(fuse_doubles_256, "vfmadd231pd %%ymm1, %%ymm1, %%ymm0", "vzeroupper")
FLOAT_ROUND(fuse_singles_256, "vfmadd231ps %%ymm1, %%ymm1, %%ymm0", "vzeroupper")
FLOAT_ROUND(fuse_doubles_512, "vfmadd231pd %%zmm1, %%zmm1, %%zmm0", "vzeroupper")
FLOAT_ROUND(fuse_singles_512, "vfmadd231ps %%zmm1, %%zmm1, %%zmm0", "vzeroupper")
#elif defined(__aarch64__)
#define FLOAT_ROUND(name, instruction)                                                                 \
    static void name(G_GNUC_UNUSED const Arena *arena)                                                 \
    {                                                                                                  \
        uint64_t left = TURNS;                                                                         \
        __asm__ volatile("movi v0.2d, 0; movi v1.2d, 0; 1:" instruction "; sub %0, %0, 1; cbnz %0, 1b" \
                         : "+r"(left)                                                                  \
                         :                                                                             \
                         : "v0", "v1");                                                                \
    }

FLOAT_ROUND(add_double, "fadd d0, d0, d1")
FLOAT_ROUND(add_single, "fadd s0, s0, s1")
FLOAT_ROUND(multiply_doubles_128, "fmul v0.2d, v0.2d, v1.2d")
FLOAT_ROUND(multiply_singles_128, "fmul v0.4s, v0.4s, v1.4s")
FLOAT_ROUND(fuse_doubles_128, "fmla v0.2d, v1.2d, v1.2d")
FLOAT_ROUND(fuse_singles_128, "fmla v0.4s, v1.4s, v1.4s")
#endif

// No CPU's lines are shorter.
enum { LINE_BYTES = 64 };

__attribute__((no_sanitize("address"))) static void read_round(const Arena *arena)
{
    for (size_t at = 0; at < arena->size; at += LINE_BYTES)
        (void)*(volatile char *)(arena->bytes + at);
}

// Some CPUs do not write back a line that has not changed.
__attribute__((no_sanitize("address"))) static void write_round(const Arena *arena)
{
    for (size_t at = 0; at < arena->size; at += LINE_BYTES)
        ++*(volatile char *)(arena->bytes + at);
}

static void fault_round(const Arena *arena)
{
    madvise(arena->bytes, arena->size, MADV_DONTNEED);
    *(volatile char *)arena->bytes = 1;
}

static void sleep_round(G_GNUC_UNUSED const Arena *arena)
{
    g_usleep(500);
}

static void migrate_round(const Arena *arena)
{
    affinity_set_one(0, arena->other_cpu);
    affinity_set_one(0, arena->own_cpu);
}

// clang-format off
#define FLOAT_WORK(name, round, precision, lanes) \
    { name, round, 0.03, { { "flops", TURNS * (lanes) }, { precision, TURNS * (lanes) } } }
#define FUSED_WORK(name, round, precision, lanes, needs) \
    { name, round, 0.03, { { "flops", TURNS * 2 * (lanes) }, { precision, TURNS * 2 * (lanes) }, \
                           { "multiply_add_flops", TURNS * 2 * (lanes) } }, needs }

const KnownWork known_works[] = {
    { "integer loop", integer_round, 0.05, { { "instructions", TURNS * 10 }, { "loads", TURNS * 2 }, { "stores", TURNS },
                                             { "branches", TURNS * 2 }, { "taken_branches", TURNS } } },
    FLOAT_WORK("double add", add_double, "double_flops", 1),
    FLOAT_WORK("single add", add_single, "single_flops", 1),
    FLOAT_WORK("128-bit double multiply", multiply_doubles_128, "double_flops", 2),
    FLOAT_WORK("128-bit single multiply", multiply_singles_128, "single_flops", 4),
#if defined(__x86_64__)
    FUSED_WORK("256-bit double FMA", fuse_doubles_256, "double_flops", 4, NEEDS_FMA),
    FUSED_WORK("256-bit single FMA", fuse_singles_256, "single_flops", 8, NEEDS_FMA),
    FUSED_WORK("512-bit double FMA", fuse_doubles_512, "double_flops", 8, NEEDS_AVX512),
    FUSED_WORK("512-bit single FMA", fuse_singles_512, "single_flops", 16, NEEDS_AVX512),
#elif defined(__aarch64__)
    FUSED_WORK("128-bit double FMA", fuse_doubles_128, "double_flops", 2, NEEDS_NOTHING),
    FUSED_WORK("128-bit single FMA", fuse_singles_128, "single_flops", 4, NEEDS_NOTHING),
#endif
    { "read memory", read_round, 0.2, { { "memory_read_bytes", 1 }, { "memory_written_bytes", 0 } }, NEEDS_MEMORY },
    { "write memory", write_round, 0.2, { { "memory_written_bytes", 1 } }, NEEDS_MEMORY },
    { "touch new pages", fault_round, 0.05, { { "faults", 1 } } },
    { "sleep", sleep_round, 0.1, { { "switches", 1 } } },
    { "change CPUs", migrate_round, 0.05, { { "migrations", 2 } }, NEEDS_TWO_CPUS },
    { 0 },
};
// clang-format on

bool known_work_suits_cpu(G_GNUC_UNUSED const KnownWork *work)
{
#if defined(__x86_64__)
    if (work->needs == NEEDS_FMA)
        return __builtin_cpu_supports("fma");
    if (work->needs == NEEDS_AVX512)
        return __builtin_cpu_supports("avx512f");
#endif
    return true;
}

// A cache that resists streams may keep its own size of one.
static size_t size_past_caches(int cpu)
{
    uint64_t largest = 0, size;
    for (int index = 0;; index++) {
        g_autofree char *text = file_text("/sys/devices/system/cpu/cpu%d/cache/index%d/size", cpu, index);
        if (!text || !parse_size(text, &size))
            break;
        largest = MAX(largest, size);
    }
    // Some firmware leaves out the last level.
    return 8 * (largest >= 8 * MIB ? largest : 32 * MIB);
}

const char *known_work_prepare(const KnownWork *work, Arena *arena)
{
    *arena = (Arena){ .own_cpu = sched_getcpu(), .other_cpu = -1, .size = (size_t)sysconf(_SC_PAGESIZE) };
    g_autoptr(GArray) allowed = affinity_get(0);
    ARRAY_FOR_EACH(const int, cpu, allowed)
        if (*cpu != arena->own_cpu)
            arena->other_cpu = *cpu;
    if (work->needs == NEEDS_TWO_CPUS && arena->other_cpu < 0)
        return "it takes two CPUs";
    if (!affinity_set_one(0, arena->own_cpu))
        return "the work cannot be bound to a CPU";

    if (work->needs == NEEDS_MEMORY && (arena->size = size_past_caches(arena->own_cpu)) > host_spare_bytes())
        return "too little memory is free to outgrow the caches";
    arena->bytes =
        mmap(NULL, arena->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (arena->bytes == MAP_FAILED)
        return "its memory cannot be mapped";
    // The caches now hold what they will hold when the work ends.
    work->round(arena);
    return NULL;
}

WorkDone known_work_run(const KnownWork *work, const Arena *arena, uint64_t least_ns)
{
    WorkDone done = { 0 };
    uint64_t start_ns = monotonic_ns(), start_cpu_ns = thread_cpu_ns();
    while (done.elapsed_ns < least_ns) {
        work->round(arena);
        done.units += work->needs == NEEDS_MEMORY ? (double)arena->size : 1;
        done.elapsed_ns = monotonic_ns() - start_ns;
    }
    done.cpu_ns = thread_cpu_ns() - start_cpu_ns;
    return done;
}

double known_work_total(const KnownWork *work, const WorkDone *done, const char *name)
{
    // The scheduler's clock is the witness, on work that stays in user mode.
    if (work->round == integer_round && g_ascii_strcasecmp(name, "cpu_seconds") == 0)
        return seconds_of(done->cpu_ns);
    for (size_t i = 0; work->adds[i].total; i++)
        if (g_ascii_strcasecmp(name, work->adds[i].total) == 0)
            return work->adds[i].amount * done->units;
    return NAN;
}
