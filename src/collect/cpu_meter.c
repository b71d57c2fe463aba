#include "collect/cpu_meter.h"

#include "base/files.h"
#include "base/int_map.h"
#include "base/parse.h"
#include "collect/proc.h"
#include "collect/system/cpu_times.h"
#include "collect/system/kernel_text.h"

#include <stdlib.h>
#include <sys/ioctl.h>

// Clock ticks are coarse, so they only give the kernel's part of a time that is counted otherwise.
typedef struct {
    uint64_t user;
    uint64_t system;
    uint64_t idle;   // of CPUs: also waiting for a disk
    uint64_t stolen; // of CPUs, by a hypervisor
} Ticks;

struct CpuMeter {
    const Plan *plan;
    bool on_all_cpus;
    pid_t family_head; // where there are no counters: the process whose descendants are read from /proc
    uint64_t first_family_ns;
    GArray *counters; // of int: descriptors
    GArray *waiting;  // those of them that cpu_meter_start() enables

    GMutex lock;
    bool is_running;
    uint64_t started_ns;
    Ticks first_ticks;
    Ticks first_cpu_ticks;
    GArray *first_clocks_ns; // of uint64_t, for each of the plan's processes
    double system_share;
    IntMap runnable_ns; // a process to 1 more than its last reading
    CheckpointRecord totals;
};

CpuMeter *cpu_meter_new(const Plan *plan, const Machine *machine)
{
    CpuMeter *meter = g_new0(CpuMeter, 1);
    meter->plan = plan;
    meter->on_all_cpus = plan->cpus->len == machine->cpus->len;
    meter->counters = g_array_new(false, false, sizeof(int));
    g_array_set_clear_func(meter->counters, perf_close);
    meter->waiting = g_array_new(false, false, sizeof(int));
    meter->first_clocks_ns = g_array_new(false, false, sizeof(uint64_t));
    g_mutex_init(&meter->lock);
    return meter;
}

void cpu_meter_free(CpuMeter *meter)
{
    g_mutex_clear(&meter->lock);
    int_map_clear(&meter->runnable_ns);
    g_array_unref(meter->first_clocks_ns);
    g_array_unref(meter->waiting);
    g_array_unref(meter->counters);
    g_free(meter);
}

// A clock counts time in the kernel too, even for a user who may not sample there.
static bool add_counter(CpuMeter *meter, Watch watch, int cpu, GError **error)
{
    watch.from_exec &= !meter->plan->delay_ns;
    uint64_t clock = watch.kind == WATCH_TASK ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_CPU_CLOCK;
    int fd = perf_open(perf_software_attribute(clock), watch, cpu);
    if (fd < 0)
        return errno == ESRCH || errno == ENODEV || perf_fail_to_open(error, "a counter of CPU time");
    g_array_append_val(meter->counters, fd);
    if (!watch.from_exec)
        g_array_append_val(meter->waiting, fd);
    return true;
}

bool cpu_meter_watch(CpuMeter *meter, Watch watch, GError **error)
{
    // A counter would add to each switch, and no report of a trace needs it.
    if (plan_traces(meter->plan))
        return true;
    if (meter->plan->source != SOURCE_PERF_EVENTS) {
        meter->family_head = watch.id;
        return true;
    }
    if (watch.kind == WATCH_TASK && meter->on_all_cpus)
        return add_counter(meter, watch, -1, error);
    ARRAY_FOR_EACH(const int, cpu, meter->plan->cpus)
        if (!add_counter(meter, watch, *cpu, error))
            return false;
    return true;
}

static Ticks ticks_of_cpus(const GArray *cpus)
{
    Ticks ticks = { 0 };
    uint64_t tick_ns = ns_of_clock_ticks(1);
    g_autoptr(GArray) all = cpu_times_read();
    ARRAY_FOR_EACH(const CpuTimes, times, all) {
        if (!number_list_contains(cpus, times->cpu))
            continue;
        ticks.user += times->ns[CPU_USER] / tick_ns;
        ticks.system += (times->ns[CPU_SYSTEM] + times->ns[CPU_INTERRUPTS]) / tick_ns;
        ticks.idle += times->ns[CPU_IDLE] / tick_ns;
        ticks.stolen += times->ns[CPU_STOLEN] / tick_ns;
    }
    return ticks;
}

static Ticks read_ticks(const CpuMeter *meter, const GArray *pids)
{
    if (meter->plan->target == TARGET_SYSTEM)
        return ticks_of_cpus(meter->plan->cpus);
    Ticks ticks = { 0 };
    ProcStatus status;
    ARRAY_FOR_EACH(const int, pid, pids) {
        if (meter->plan->target != TARGET_CGROUP && proc_read_status(*pid, &status)) {
            ticks.user += status.user_ticks;
            ticks.system += status.system_ticks;
        }
    }
    return ticks;
}

static uint64_t process_clock_ns(pid_t pid)
{
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after - MIN(before, after);
}

// Returns how much longer the processes have waited for a CPU since the last call.
static uint64_t read_runnable_ns(CpuMeter *meter, const GArray *pids)
{
    g_auto(IntMap) before = meter->runnable_ns;
    meter->runnable_ns = (IntMap){ 0 };
    uint64_t added_ns = 0;
    for (guint i = 0; i < pids->len && plan_follows_program(meter->plan); i++) {
        pid_t pid = g_array_index(pids, int, i);
        uint64_t now_ns = proc_runnable_ns(pid);
        added_ns += growth(int_map_get(&before, (uint64_t)pid), now_ns);
        int_map_set(&meter->runnable_ns, (uint64_t)pid, now_ns + 1);
    }
    return added_ns;
}

// A parent is read first, so a child that it waits for meanwhile is missed once, and never counted twice.
static uint64_t tree_ns(pid_t pid, IntMap *seen)
{
    ProcStatus status;
    if (int_map_get(seen, (uint64_t)pid) || !proc_read_status(pid, &status))
        return 0;
    int_map_set(seen, (uint64_t)pid, true);
    uint64_t total_ns = process_clock_ns(pid) + ns_of_clock_ticks(status.children_ticks);
    g_autoptr(GArray) children = proc_children(pid);
    ARRAY_FOR_EACH(const int, child, children)
        total_ns += tree_ns(*child, seen);
    return total_ns;
}

// `pids` has the orphans.
static uint64_t family_ns(const CpuMeter *meter, const GArray *pids)
{
    if (!meter->family_head)
        return 0;
    g_auto(IntMap) seen = { 0 };
    uint64_t total_ns = tree_ns(meter->family_head, &seen);
    ARRAY_FOR_EACH(const int, pid, pids)
        total_ns += tree_ns(*pid, &seen);
    return total_ns;
}

void cpu_meter_start(CpuMeter *meter, const GArray *pids)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&meter->lock);
    perf_control_all(meter->waiting, PERF_EVENT_IOC_ENABLE);
    meter->is_running = true;
    meter->started_ns = monotonic_ns();
    meter->first_ticks = read_ticks(meter, pids);
    meter->first_cpu_ticks = ticks_of_cpus(meter->plan->cpus);
    read_runnable_ns(meter, pids);
    meter->first_family_ns = family_ns(meter, pids);
    if (meter->plan->target != TARGET_PROCESSES || !meter->on_all_cpus)
        return;
    ARRAY_FOR_EACH(const int, pid, meter->plan->pids) {
        uint64_t clock_ns = process_clock_ns(*pid);
        g_array_append_val(meter->first_clocks_ns, clock_ns);
    }
}

// A perf clock runs on while a hypervisor has taken the CPU away, which is no time of the target's. The
// target is taken to have lost the same share as its CPUs did.
static uint64_t without_stolen(const CpuMeter *meter, uint64_t clock_ns)
{
    const Ticks *first = &meter->first_cpu_ticks;
    if (!first->stolen)
        return clock_ns;
    Ticks now = ticks_of_cpus(meter->plan->cpus);
    uint64_t stolen = growth(first->stolen, now.stolen);
    uint64_t busy = growth(first->user + first->system, now.user + now.system);
    return stolen && busy ? (uint64_t)((double)clock_ns * (double)busy / (double)(busy + stolen)) : clock_ns;
}

// Counters miss threads that began while Sonde attached. A process's clock has those, but not its children.
static uint64_t counted_ns(const CpuMeter *meter, const GArray *pids)
{
    if (meter->family_head)
        return growth(meter->first_family_ns, family_ns(meter, pids));
    uint64_t counters_ns = 0, clocks_ns = 0, count;
    ARRAY_FOR_EACH(const int, fd, meter->counters)
        counters_ns += read(*fd, &count, sizeof count) == sizeof count ? count : 0;
    for (guint i = 0; i < meter->first_clocks_ns->len; i++)
        clocks_ns += growth(g_array_index(meter->first_clocks_ns, uint64_t, i),
                            process_clock_ns(g_array_index(meter->plan->pids, int, i)));
    uint64_t own_ns = without_stolen(meter, counters_ns);
    return MAX(own_ns, clocks_ns);
}

static void raise_totals(CpuMeter *meter, uint64_t cpu_ns)
{
    CheckpointRecord *totals = &meter->totals;
    totals->cpu_ns = MAX(totals->cpu_ns, cpu_ns);
    totals->system_ns = MAX(totals->system_ns, (uint64_t)((double)totals->cpu_ns * meter->system_share));
}

static void update(CpuMeter *meter, const GArray *pids)
{
    meter->totals.time_ns = monotonic_ns();
    if (!meter->is_running)
        return;
    meter->totals.runnable_ns += read_runnable_ns(meter, pids);
    Ticks ticks = read_ticks(meter, pids);
    uint64_t user = growth(meter->first_ticks.user, ticks.user);
    uint64_t system = growth(meter->first_ticks.system, ticks.system);
    if (user + system)
        meter->system_share = (double)system / (double)(user + system);

    // Idle time is the one that the kernel measures exactly.
    uint64_t all_ns = (meter->totals.time_ns - meter->started_ns) * meter->plan->cpus->len;
    uint64_t idle_ns = ns_of_clock_ticks(
        growth(meter->first_ticks.idle + meter->first_ticks.stolen, ticks.idle + ticks.stolen));
    raise_totals(meter,
                 meter->plan->target == TARGET_SYSTEM ? growth(idle_ns, all_ns) : counted_ns(meter, pids));
}

void cpu_meter_read(CpuMeter *meter, const GArray *pids, CheckpointRecord *totals)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&meter->lock);
    if (meter->is_running || !meter->started_ns)
        update(meter, pids);
    totals->time_ns = meter->totals.time_ns;
    totals->cpu_ns = meter->totals.cpu_ns;
    totals->system_ns = meter->totals.system_ns;
    totals->runnable_ns = meter->totals.runnable_ns;
}

static uint64_t ns_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

void cpu_meter_stop(CpuMeter *meter, const GArray *pids, const struct rusage *usage)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&meter->lock);
    update(meter, pids);
    meter->is_running = false;
    uint64_t used_ns = usage ? ns_of(usage->ru_utime) + ns_of(usage->ru_stime) : 0;
    if (!used_ns || !meter->started_ns || meter->plan->target != TARGET_COMMAND)
        return;
    // The kernel closes a task's counters before it has quite ended, and when it gains privileges.
    bool is_all_watched = meter->on_all_cpus && !meter->plan->delay_ns;
    if (is_all_watched || meter->system_share == 0)
        meter->system_share = (double)ns_of(usage->ru_stime) / (double)used_ns;
    uint64_t since_delay_ns = meter->family_head ? growth(meter->first_family_ns, used_ns) : 0;
    raise_totals(meter, is_all_watched ? used_ns : since_delay_ns);
}
