#include "collect/probe.h"

#include "collect/counters/trial.h"
#include "collect/perf_event.h"
#include "collect/trace/tracefs.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

static const Watch on_self = { WATCH_TASK };

static bool opens(struct perf_event_attr attribute, Watch watch, int cpu)
{
    auto_close int fd = perf_open(attribute, watch, cpu);
    return fd >= 0;
}

static int open_for_sampling(const Event *event, const EventCode *code)
{
    struct perf_event_attr attribute = perf_software_attribute(0);
    Event in_user_mode = *event;
    in_user_mode.user |= !event->kernel;
    perf_set_code(&attribute, &in_user_mode, code);
    attribute.sample_period = INT32_MAX;
    return perf_open(attribute, on_self, -1);
}

bool probe_event(const Event *event)
{
    ARRAY_FOR_EACH(const EventCode, code, event->codes) {
        auto_close int fd = open_for_sampling(event, code);
        if (fd < 0)
            return false;
    }
    return true;
}

bool probe_plan(const Plan *plan, const Machine *machine)
{
    g_autoptr(json_t) missing = json_object();
    POINTERS_FOR_EACH(const CounterGroup, group, plan->counter_groups)
        g_ptr_array_unref(trial_run(group, machine, missing));
    POINTERS_FOR_EACH(const Event, event, plan->events)
        if (!probe_event(event))
            return false;
    return !json_object_size(missing);
}

// Some hypervisors show a PMU that never counts.
static int try_cycles(const Machine *machine)
{
    g_autoptr(Event) cycles = event_parse(machine, "cycles", NULL);
    if (!cycles)
        return ENOENT;
    uint64_t counted = 0;
    ARRAY_FOR_EACH(const EventCode, code, cycles->codes) {
        auto_close int fd = open_for_sampling(cycles, code);
        if (fd < 0)
            return errno;
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
        // Other events may hold every counter until the kernel rotates them.
        enum { PATIENCE_MS = 10 };
        uint64_t end_ns = monotonic_ns() + PATIENCE_MS * NS_PER_MS;
        // The last read is after the time is up, all of which this thread may have spent off its CPU.
        for (bool is_last = false; !counted && !is_last;) {
            is_last = monotonic_ns() >= end_ns;
            if (read(fd, &counted, sizeof counted) < 0)
                return errno;
        }
    }
    return counted ? 0 : ENODATA;
}

static bool kernel_shows_addresses(void)
{
    g_autoptr(FILE) symbols = fopen("/proc/kallsyms", "re");
    for (char line[1024], *kind; symbols && fgets(line, sizeof line, symbols);) {
        uint64_t address = strtoull(line, &kind, 16);
        if (g_str_has_prefix(kind, " T ") || g_str_has_prefix(kind, " t "))
            return address;
    }
    return false;
}

// A trial would take a twentieth of a second to close. The sysctl alone allows whole CPUs at 0, but the
// fields of tracepoints only below that.
static bool allows_tracepoints(const Machine *machine)
{
    auto_close int tracefs = machine->can.cpu_wide && (machine->paranoid || !geteuid()) ? tracefs_open() : -1;
    return tracefs >= 0;
}

static guint tick_hz(void)
{
    struct timespec tick = { 0 };
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return tick.tv_nsec ? (guint)((NS_PER_S + (uint64_t)tick.tv_nsec / 2) / (uint64_t)tick.tv_nsec) : 0;
}

void probe_machine(Machine *machine)
{
    Abilities *can = &machine->can;
    *can = (Abilities){ .seccomp = prctl(PR_GET_SECCOMP) > 0, .tick_hz = tick_hz() };
    struct perf_event_attr plain = perf_software_attribute(PERF_COUNT_SW_DUMMY);
    auto_close int first = perf_open(plain, on_self, -1);
    if (first < 0) {
        can->cycles_errno = can->perf_errno = errno;
        return;
    }

    struct perf_event_attr in_kernel = plain, build_ids = plain, lost_counts = plain;
    in_kernel.exclude_kernel = false;
    perf_ask_build_ids(&build_ids);
    perf_ask_lost_count(&lost_counts);
    can->kernel = opens(in_kernel, on_self, -1);
    can->cpu_wide = opens(plain, (Watch){ WATCH_CPU }, g_array_index(machine->cpus, int, 0));
    can->build_ids = opens(build_ids, on_self, -1);
    can->lost_counts = opens(lost_counts, on_self, -1);
    can->kernel_symbols = can->kernel && kernel_shows_addresses();
    can->tracepoints = can->kernel && allows_tracepoints(machine);
    can->cycles_errno = try_cycles(machine);
    POINTERS_FOR_EACH(Pmu, pmu, machine->pmus)
        if (pmu->is_core)
            pmu->counters = trial_count_counters(pmu);
}
