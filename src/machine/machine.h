// What a machine is and allows, read from / or from a snapshot: a folder that holds sys/ and proc/.
#pragma once

#include "base/common.h"
#include "base/document.h"

typedef struct {
    char *name;
    uint32_t type;              // perf_event_attr.type
    GArray *cpus;               // of int: the online CPUs that it serves
    int counters;               // how many work at once, if that was probed; or else 0
    bool is_core;               // counts what a CPU runs, so it can be sampled by task
    bool has_cpumask;           // it counts for a part of the machine, on one CPU of each
    char *path;                 // its folder in sysfs
    json_t *format;             // each field's bits, as far as they have been read
    const char *const *aliases; // if it has no `path`: names and their terms in turn, ending with NULL
} Pmu;

// What only a trial can tell (collect/probe.h). A snapshot is taken to allow all that it has.
typedef struct {
    int perf_errno;   // why perf_event_open refuses even a timer on Sonde itself, or 0
    int cycles_errno; // why cycles cannot be sampled, or 0; ENODATA if they open and never count
    bool kernel;      // samples may be taken in the kernel
    bool cpu_wide;    // events may be opened for a CPU or a cgroup
    bool kernel_symbols;
    bool tracepoints;
    bool build_ids;              // mappings are reported with build IDs (Linux 5.12)
    bool lost_counts;            // an event tells how many records it lost (Linux 6.0)
    bool lacks_planned_counters; // those of a first plan failed their trial
    bool seccomp;                // a filter is installed
    guint tick_hz;               // the rate of the kernel's ticks; 0 if unknown
} Abilities;

typedef struct {
    char *root; // "" for this machine
    char *host;
    char *kernel;
    char *architecture;
    char *cpu_model;
    char *vendor; // as in "AuthenticAMD", or Arm's implementer as in "0x48"; NULL if unknown
    int family, model,
        revision;      // Arm has no family; its model is the part, and its revision 16 * variant + revision
    bool is_virtual;   // on Arm, false also where nothing tells
    bool has_watchdog; // the NMI watchdog is on, and holds a counter
    GArray *cpus;      // of int: those online, which may have gaps and need not include 0
    GPtrArray *pmus;   // of Pmu *
    int paranoid;      // kernel.perf_event_paranoid
    int max_sample_rate;
    Abilities can;
} Machine;

// `root` is NULL for this machine.
Machine *machine_read(const char *root, GError **error);
void machine_free(Machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

const Pmu *machine_find_pmu(const Machine *machine, const char *name);
bool machine_has_core_pmu(const Machine *machine);

// What a recording keeps of it.
json_t *machine_to_json(const Machine *machine);
