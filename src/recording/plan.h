// What to record, as plain data. A task makes it, the collector carries it out, and the recording keeps it.
#pragma once

#include "machine/event.h"
#include "recording/accesses.h"

typedef enum { TARGET_SYSTEM, TARGET_COMMAND, TARGET_PROCESSES, TARGET_CGROUP } Target;

// Timer signals serve only a launched program, and only its time.
typedef enum { SOURCE_PERF_EVENTS, SOURCE_TIMER_SIGNALS } SampleSource;

// What is read at each tick: see collect/source.h.
typedef enum {
    POLL_ROOFS, // only once, and before the other sources could disturb it
    POLL_COUNTERS,
    POLL_PERF_STAT, // the same, through the installed perf
    POLL_ACCOUNTS,
    POLL_LOCKS,
    POLL_HPC, // MPI and OpenMP, as `hpc` says
    POLL_HSMP,
    // The kernel's own statistics: see recording/statistics.h.
    POLL_CPU_TIMES,
    POLL_PRESSURE,
    POLL_CGROUP,
    POLL_MEMORY,
    POLL_NODES,
    POLL_DISKS,
    POLL_NETWORK,
    POLL_RDMA,
    POLL_INTERRUPTS, // into the details of the session
    POLL_PROCESSES,
    // Frequency, power and temperature: see collect/power/.
    POLL_SENSOR_TOTALS,
    POLL_SENSOR_STATES,
    POLL_TIMED_CHAIN,
    POLL_BMC,
    POLL_KIND_COUNT,
} PollKind;

// What consumes the kernel's tracepoints and records of switches: see collect/trace/tracer.h.
typedef enum {
    TRACE_SCHEDULER,
    TRACE_SYSCALLS,
    TRACE_FUTEXES,
    TRACE_KIND_COUNT,
} TraceKind;

// What POLL_PROCESSES reads besides each process's time, faults and size.
typedef enum {
    DETAIL_IO = 1,
    DETAIL_THREADS = 2,
    DETAIL_LIFETIMES = 4, // with DETAIL_THREADS: a reading for every thread at every tick
    DETAIL_PAGES = 8,     // costly, so read as often as a small share of the time allows
} ProcessDetail;

// How much is kept of MPI and OpenMP: see hpc_records.h.
typedef enum { HPC_SUMMARY, HPC_DETAIL, HPC_GRAPHIC } HpcLevel;

typedef struct {
    HpcLevel level;
    bool mpi_only;
    bool call_stacks; // from HPC_DETAIL on: calls from one site are told apart by their stacks
} HpcPlan;

// Which roofs will do for POLL_ROOFS.
typedef enum {
    ROOFS_KEPT, // those of an earlier run on the same CPUs
    ROOFS_FRESH,
    ROOFS_OF_JOB, // as ROOFS_KEPT, and the ranks on a node share one measurement of all their CPUs
} RoofsWish;

// In a plan's details: an object whose keys are the tasks whose plans were merged into it.
#define HELD_TASKS_KEY "tasks"

// The event for the time that the target is on a CPU. No one event of the kernel's gives it for every target.
#define CPU_TIME_CODE "kernel/time/"

typedef struct {
    char *name; // of its series
    uint32_t type;
    uint64_t config[3];
    bool user, kernel; // with neither, it is of a PMU that knows no modes
    bool guest_only, host_only;
    bool must_lead;  // the rest of its group cannot count without it
    bool must_count; // no code that does any work leaves it at 0
    double scale;    // to base units
} Counter;

// Counters that run together, or not at all.
typedef struct {
    const Pmu *pmu;
    GArray *counters;      // of Counter, the leader first
    GArray *cpus;          // of int
    bool is_uncore;        // it counts for its part of the machine, whatever the target
    uint64_t multiplex_ns; // how often its PMU's groups take turns; 0 leaves it to the kernel
} CounterGroup;

// No part of it is ever recorded.
typedef struct {
    char *host; // NULL for this machine's own BMC, in band
    guint port;
    bool is_redfish;
    char *user, *password;
    char *authority; // a file of certificates to trust, or NULL for the system's
    bool is_insecure;
} BmcLogin;

typedef struct {
    Target target;
    char **command;   // to launch, or NULL; with another target than TARGET_COMMAND it only sets the time
    GArray *pids;     // of int, for TARGET_PROCESSES
    char *cgroup;     // for TARGET_CGROUP
    GArray *tids;     // of int: if not NULL, only these threads of `pids` are counted
    GArray *cpus;     // of int: where to sample and count
    GArray *affinity; // of int: the CPUs that the command is bound to, or NULL

    SampleSource source;
    GPtrArray *events; // of Event *, each with at least one of `user` and `kernel` set
    guint frequency_hz;
    bool stacks;
    bool user_only_by_choice; // the kernel is left out because the user said so, not for want of privilege
    char *source_folder;
    // The command runs under the translator, which needs `stacks` and a first event that is a timer of
    // SOURCE_PERF_EVENTS. What it cannot get into runs natively, with a note.
    bool translates;
    bool traces_sparingly; // its addresses, for the cache model: the program's speed matters more
    AccessPlan accesses;
    bool follows_heap; // of a launched program, through a library in place of any other

    bool traces[TRACE_KIND_COUNT];

    bool polls[POLL_KIND_COUNT];
    // The merged task that alone needs a source, and is left out with a note if that cannot start; or NULL.
    const char *optional_for[POLL_KIND_COUNT];
    uint64_t poll_ns;          // the time between ticks
    unsigned process_details;  // of ProcessDetail
    GPtrArray *counter_groups; // of CounterGroup *
    GPtrArray *accounts;       // of char *: the events that POLL_ACCOUNTS stands in for
    bool places_if_needed;     // the details may lack the topology if no count is of a place
    bool has_alternative;      // if a counter fails its trial, the task can plan anew without counters
    bool no_inherit;           // the threads and processes that the target starts are not counted

    HpcPlan hpc; // for POLL_HPC

    GArray *sensors; // of Sensor (machine/sensors.h), or NULL
    BmcLogin *bmc;   // for POLL_BMC
    RoofsWish roofs;

    uint64_t delay_ns;
    uint64_t duration_ns; // 0 for no limit
    uint64_t interval_ns; // 0 for no sub-reports
    bool shows_intervals; // as they end, so that each must reach the disk at once
    bool only_records;    // no report can be made of it here
    uint64_t max_bytes;
    const char *job_table; // in a rank of a job on several hosts: the path of inject/mpi/job.h's table

    json_t *details;  // an object with what the report will need of the machine and the options
    GPtrArray *notes; // of char *: where the plan falls short of the ideal, and why
} Plan;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

void plan_add_note(Plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Adds what `other` records, which is for the same target, and takes its events. The limits stay, and so do
// the way of sampling, the counters and each of the details, where `plan` has them.
void plan_merge(Plan *plan, Plan *other);

// Has `kind` read at each tick. Unless a task says otherwise, ticks are at most a second apart and divide the
// interval.
void plan_poll(Plan *plan, PollKind kind);

// The group belongs to the plan, and takes over `cpus`.
CounterGroup *plan_add_counter_group(Plan *plan, const Pmu *pmu, GArray *cpus);

static inline bool plan_traces(const Plan *plan)
{
    return memchr(plan->traces, true, sizeof plan->traces);
}

// Whether it needs the records of a Sampler.
static inline bool plan_samples(const Plan *plan)
{
    return plan->events->len || plan_traces(plan);
}

// Whether the target is certain processes and all that they start.
static inline bool plan_follows_program(const Plan *plan)
{
    return plan->target == TARGET_COMMAND || plan->target == TARGET_PROCESSES;
}

#define TARGET_SYSTEM_NAME "the whole system"

// The target in words, as in "./app -n 3" or "process 1234".
char *plan_describe_target(const Plan *plan, const Machine *machine);
