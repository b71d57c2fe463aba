// What to record, as plain data. A task makes it, the collector carries it out, and the recording keeps it.
#pragma once

#include "machine/event.h"

typedef enum { TARGET_SYSTEM, TARGET_COMMAND, TARGET_PROCESSES, TARGET_CGROUP } Target;

// Timer signals serve only a launched program, and only its time.
typedef enum { SOURCE_PERF_EVENTS, SOURCE_TIMER_SIGNALS } SampleSource;

typedef struct {
    Target target;
    char **command; // to launch, or NULL; with another target than TARGET_COMMAND it only sets the time
    GArray *pids;   // of int, for TARGET_PROCESSES
    char *cgroup;   // for TARGET_CGROUP
    GArray *cpus;   // of int: where to sample

    SampleSource source;
    GPtrArray *events; // of Event *, each with at least one of `user` and `kernel` set
    guint frequency_hz;
    bool stacks;
    bool user_only_by_choice; // the kernel is left out because the user said so, not for want of privilege
    char *source_folder;

    uint64_t delay_ns;
    uint64_t duration_ns; // 0 for no limit
    uint64_t interval_ns; // 0 for no sub-reports
    uint64_t max_bytes;

    GPtrArray *notes; // of char *: where the plan falls short of the ideal, and why
} Plan;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

void plan_add_note(Plan *plan, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Whether the target is certain processes and all that they start.
static inline bool plan_follows_program(const Plan *plan)
{
    return plan->target == TARGET_COMMAND || plan->target == TARGET_PROCESSES;
}

#define TARGET_SYSTEM_NAME "the whole system"

// The target in words, as in "./app -n 3" or "process 1234".
char *plan_describe_target(const Plan *plan, const Machine *machine);
