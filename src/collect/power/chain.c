// A CPU's frequency where nothing reports it: the time of a chain of instructions, each of which waits for
// the last and takes a known number of cycles.
#include "base/parse.h"
#include "collect/affinity.h"
#include "collect/power/series.h"
#include "collect/power/survey.h"

#include <math.h>

enum {
    LINKS_PER_TURN = 64,
    SHORT_CYCLES = 4000,
    LONG_CYCLES = 28000,
    TRIES = 3,
    CPUS_PER_SURVEY = 4, // after the first, so that the cost does not grow with the machine
};

#if defined(__x86_64__)
// Three cycles on every AMD and Intel core since 2008 but Bulldozer. With gaps between the links, the core's
// other thread does not slow them.
#define LINK "imull %k1, %k0"
enum { CYCLES_PER_LINK = 3 };
#else
// With a constant, a core could fold the additions into one.
#define LINK "add %0, %0, %1"
enum { CYCLES_PER_LINK = 1 };
#endif

enum { CYCLES_PER_TURN = LINKS_PER_TURN * CYCLES_PER_LINK };

typedef struct {
    GArray *cpus; // of int: those wanted on which Sonde may run
    guint next;
    bool has_seen_all;
} Chain;

// It is all in assembly, so that no compiler or sanitizer adds to it.
static uint64_t time_turns(uint64_t turns)
{
    uint64_t value = 1, operand = 0x9e3779b1, start_ns = monotonic_ns();
#if defined(__x86_64__)
#define REPEAT "dec %2; jnz 1b"
#else
#define REPEAT "subs %2, %2, 1; b.ne 1b"
#endif
    __asm__ volatile("1: .rept %c3\n" LINK "\n.endr\n" REPEAT
                     : "+r"(value), "+r"(operand), "+r"(turns)
                     : "i"(LINKS_PER_TURN)
                     : "cc", "memory");
    return monotonic_ns() - start_ns;
}

// The best of a few tries leaves out interrupts, and the difference of two lengths the clock's own cost.
static double measure_hertz(void)
{
    enum { SHORT_TURNS = SHORT_CYCLES / CYCLES_PER_TURN, LONG_TURNS = LONG_CYCLES / CYCLES_PER_TURN };
    uint64_t short_ns = UINT64_MAX, long_ns = UINT64_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint64_t one_ns = time_turns(SHORT_TURNS), other_ns = time_turns(LONG_TURNS);
        short_ns = MIN(short_ns, one_ns);
        long_ns = MIN(long_ns, other_ns);
    }
    // A clock that ticks coarsely gives 0.
    return short_ns && long_ns > short_ns
               ? (LONG_TURNS - SHORT_TURNS) * CYCLES_PER_TURN / seconds_of(long_ns - short_ns)
               : NAN;
}

static bool take(Survey *survey, void *context)
{
    Chain *chain = context;
    guint total = chain->cpus->len, count = chain->has_seen_all ? MIN(total, CPUS_PER_SURVEY) : total;
    for (guint i = 0; i < count; i++) {
        // Each survey starts on the CPU where the last ended, if it is to visit them all.
        if (i || count < total)
            chain->next = (chain->next + 1) % total;
        int cpu = g_array_index(chain->cpus, int, chain->next);
        if (affinity_set_one(0, cpu))
            survey_put(survey, sensor_series(CPU_FREQUENCY, NULL, FROM_CHAIN, cpu), measure_hertz());
    }
    chain->has_seen_all = true;
    return count;
}

static void chain_free(void *context)
{
    g_array_unref(((Chain *)context)->cpus);
    g_free(context);
}

// It keeps to Sonde's own affinity, and so off isolated CPUs.
Source *chain_source_new(const SourceParts *parts, GError **error)
{
    Chain *chain = g_new0(Chain, 1);
    chain->cpus = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) allowed = affinity_get(0);
    ARRAY_FOR_EACH(const int, cpu, parts->plan->cpus)
        if (number_list_contains(allowed, *cpu))
            g_array_append_val(chain->cpus, *cpu);
    if (chain->cpus->len < parts->plan->cpus->len)
        writer_note(parts->writer, "The timed chain ran only on the CPUs that Sonde's affinity allows.");
    Surveyor surveyor = { .take = take,
                          .free = chain_free,
                          .context = chain,
                          .least_period_ns = 100 * NS_PER_MS,
                          .patience_ns = 500 * NS_PER_MS,
                          .overdue = "The timed chain did not get its turn on every CPU." };
    return survey_source_new(parts, surveyor, error);
}
