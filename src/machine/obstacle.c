#include "machine/obstacle.h"

#define SET_PARANOID "Run as root, or: sudo sysctl kernel.perf_event_paranoid="

static Obstacle perf_events_obstacle(const Machine *machine)
{
    int cause = machine->can.perf_errno;
    if (!cause)
        return (Obstacle){ 0 };
    // The sysctl and security modules answer EACCES. A seccomp filter answers as it likes, mostly EPERM.
    if (machine->can.seccomp && (cause != EACCES || machine->paranoid <= 2))
        return (Obstacle){ "a seccomp policy forbids perf_event_open",
                           "Start the container with the right to use it: docker run --cap-add PERFMON" };
    if (cause == ENOSYS)
        return (Obstacle){ "this kernel has no perf_event_open",
                           "Boot a kernel built with CONFIG_PERF_EVENTS=y" };
    if (machine->paranoid > 2)
        return (Obstacle){ "kernel.perf_event_paranoid is above 2", SET_PARANOID "2" };
    return (Obstacle){ "the kernel or a security module refuses perf_event_open",
                       "Look for the denial in the kernel's log: sudo journalctl -k -g 'perf|denied'" };
}

static Obstacle counters_obstacle(const Machine *machine)
{
    if (!machine->can.cycles_errno)
        return (Obstacle){ 0 };
    if (machine->can.cycles_errno == ENODATA)
        return (Obstacle){ "the PMU accepts events and counts nothing",
                           "Ask the hypervisor for a working PMU, as with QEMU's option: -cpu host,pmu=on" };
    if (machine_has_core_pmu(machine))
        return (
            Obstacle){ "the PMU cannot take samples",
                       "See what its driver said when it started: sudo dmesg | grep -iE 'pmu|perfevents'" };
    if (machine->is_virtual)
        return (
            Obstacle){ "this virtual machine has no PMU",
                       "Choose an instance type that has one or, on your own hypervisor, pass it through, "
                       "as with QEMU's option: -cpu host,pmu=on" };
    return (Obstacle){ "the kernel has no driver loaded for this CPU's PMU, or a hypervisor hides it",
                       "See what the driver said when it started: sudo dmesg | grep -iE 'pmu|perfevents'" };
}

Obstacle machine_obstacle(const Machine *machine, Need need)
{
    const Abilities *can = &machine->can;
    if (can->perf_errno || need == NEED_PERF_EVENTS)
        return perf_events_obstacle(machine);
    if (need == NEED_HARDWARE_COUNTERS)
        return counters_obstacle(machine);
    if (need == NEED_TRACEPOINTS)
        return can->tracepoints ? (Obstacle){ 0 }
                                : (Obstacle){ "the kernel's tracepoints are closed to this user",
                                              "Run as root; in a container, with: docker run --privileged" };
    if (need == NEED_CPU_WIDE && !can->cpu_wide)
        return (Obstacle){ "kernel.perf_event_paranoid is above 0", SET_PARANOID "0" };
    if (need != NEED_CPU_WIDE && !can->kernel)
        return (Obstacle){ "kernel.perf_event_paranoid is above 1", SET_PARANOID "1" };
    if (need == NEED_KERNEL_SYMBOLS && !can->kernel_symbols)
        return (Obstacle){ "the kernel hides its addresses",
                           "Show them: sudo sysctl kernel.kptr_restrict=0" };
    return (Obstacle){ 0 };
}

bool machine_require(const Machine *machine, Need need, const char *what, GError **error)
{
    Obstacle obstacle = machine_obstacle(machine, need);
    return !obstacle.cause || fail(error, "cannot %s: %s. %s", what, obstacle.cause, obstacle.fix);
}
