// Code whose effect on the counters is known beforehand, to tell those that work from those that do not.
#pragma once

#include "base/common.h"

// A fraction of a millisecond of user-mode code that raises every event marked `must_count`: loads, stores,
// taken and mispredicted branches, floating point, and data misses in each cache and TLB.
void known_work_provoke(void);

// What the work may use.
typedef struct {
    char *bytes;
    size_t size;
    int own_cpu, other_cpu;
} Arena;

// Work that is repeated in rounds, each of which adds the same amounts to some totals.
typedef struct {
    const char *name;
    void (*round)(const Arena *arena);
    double tolerance; // how far a right metric may be off, for what else the machine does
    struct {
        const char *total;
        double amount; // for each round, or for each byte of a round through memory
    } adds[6];
    enum { NEEDS_NOTHING, NEEDS_MEMORY, NEEDS_TWO_CPUS, NEEDS_FMA, NEEDS_AVX512 } needs;
} KnownWork;

// Ends with one that has no name.
extern const KnownWork known_works[];

// Whether the CPU has its instructions.
bool known_work_suits_cpu(const KnownWork *work);

// Binds the thread to its CPU and maps memory for good, so it is for a process of its own. It returns what
// stands in the way as a clause in lower case, or NULL.
const char *known_work_prepare(const KnownWork *work, Arena *arena);

typedef struct {
    double units; // rounds, or bytes
    uint64_t elapsed_ns, cpu_ns;
} WorkDone;

WorkDone known_work_run(const KnownWork *work, const Arena *arena, uint64_t least_ns);

// NaN if the work knows no total of that name.
double known_work_total(const KnownWork *work, const WorkDone *done, const char *name);
