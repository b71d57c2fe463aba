// The kernel's own statistics as series: their names, and how a task reads them.
//
// A family has subjects, such as the disks, and each subject has the family's figures. A series is called
// "FAMILY.FIGURE", as in "disk.reads". Figures are totals unless marked as states. They are read in seconds,
// bytes or counts; sources record times in nanoseconds.
#pragma once

#include "recording/readings.h"

typedef enum {
    FAMILY_CPUS,          // POLL_CPU_TIMES: CpuFigure, by `cpu`
    FAMILY_SCHEDULER,     // POLL_CPU_TIMES: SchedulerFigure, of the machine
    FAMILY_PRESSURE,      // POLL_PRESSURE: PressureFigure, of the machine
    FAMILY_CGROUP,        // POLL_CGROUP: CgroupFigure, of the target's group
    FAMILY_CGROUP_STALLS, // POLL_CGROUP: PressureFigure, of that group unless it is the root
    FAMILY_MEMORY,        // POLL_MEMORY: MemoryFigure, of the machine
    FAMILY_NODES,         // POLL_NODES: NodeFigure; `instance` is the node's number
    FAMILY_DISKS,         // POLL_DISKS: DiskFigure, by `instance`
    FAMILY_LINKS,         // POLL_NETWORK: LinkFigure, by `instance`
    FAMILY_PROTOCOLS,     // POLL_NETWORK: ProtocolFigure, of the target's network namespace
    FAMILY_RDMA,          // POLL_RDMA: LinkFigure; `instance` is the adapter and the port
    FAMILY_PROCESSES,     // POLL_PROCESSES: TaskFigure. They add up to the target
    FAMILY_THREADS,       // the same with DETAIL_THREADS, without memory. All but their I/O add up too
    FAMILY_PLACEMENT,     // the same with DETAIL_PAGES: PlacementFigure, by process and node (`instance`)
    FAMILY_COUNT,
} Family;

// Those before CPU_IO_WAIT add up to all the time.
typedef enum {
    CPU_USER,
    CPU_SYSTEM,
    CPU_INTERRUPTS, // hard and soft
    CPU_STOLEN,
    CPU_IDLE,
    CPU_IO_WAIT, // a part of the idle time
    CPU_FIGURES,
} CpuFigure;

typedef enum {
    SCHEDULER_SWITCHES,
    SCHEDULER_INTERRUPTS,
    SCHEDULER_FORKS,    // of threads too
    SCHEDULER_RUNNABLE, // state: threads on a CPU or waiting for one, Sonde's aside
    SCHEDULER_BLOCKED,  // state: threads waiting for I/O
    SCHEDULER_FIGURES,
} SchedulerFigure;

// The time in which some thread was stalled, and in which all were that had work.
typedef enum {
    PRESSURE_CPU_SOME,
    PRESSURE_CPU_FULL,
    PRESSURE_MEMORY_SOME,
    PRESSURE_MEMORY_FULL,
    PRESSURE_IO_SOME,
    PRESSURE_IO_FULL,
    PRESSURE_FIGURES,
} PressureFigure;

// A limit is the tightest of the group's and of those above it, and missing if there is none. Throttling and
// memory are those of the group that has the limit.
typedef enum {
    CGROUP_CPU,   // only where the target is a cgroup
    CGROUP_QUOTA, // state, in CPUs
    CGROUP_PERIODS,
    CGROUP_THROTTLED_PERIODS,
    CGROUP_THROTTLED,    // time, summed over CPUs
    CGROUP_MEMORY,       // state: without the file cache that is not in active use
    CGROUP_MEMORY_LIMIT, // state
    CGROUP_OOM_KILLS,
    CGROUP_FIGURES,
} CgroupFigure;

// Those before MEMORY_FAULTS are states.
typedef enum {
    MEMORY_TOTAL,
    MEMORY_AVAILABLE,
    MEMORY_CACHED,
    MEMORY_DIRTY,
    MEMORY_ANONYMOUS,
    MEMORY_ANONYMOUS_HUGE,
    MEMORY_HUGETLB, // set aside, used or not
    MEMORY_SWAP_TOTAL,
    MEMORY_SWAP_FREE,
    MEMORY_FAULTS, // the major ones too
    MEMORY_MAJOR_FAULTS,
    MEMORY_SWAPPED_IN, // bytes
    MEMORY_SWAPPED_OUT,
    MEMORY_RECLAIM_STALLS,
    MEMORY_COMPACTION_STALLS,
    MEMORY_OOM_KILLS,
    MEMORY_HUGE_FAULTS,
    MEMORY_HUGE_FALLBACKS,
    MEMORY_NUMA_HINT_FAULTS,
    MEMORY_NUMA_LOCAL_HINT_FAULTS,
    MEMORY_NUMA_MIGRATED, // bytes
    MEMORY_FIGURES,
} MemoryFigure;

// Those before NODE_HITS are states. The rest count allocations, as numastat does.
typedef enum {
    NODE_TOTAL,
    NODE_FREE,
    NODE_FILE,
    NODE_ANONYMOUS,
    NODE_ANONYMOUS_HUGE,
    NODE_HITS,
    NODE_MISSES,
    NODE_FOREIGN,
    NODE_LOCAL,
    NODE_REMOTE,
    NODE_FIGURES,
} NodeFigure;

typedef enum {
    DISK_READS,
    DISK_READ_BYTES,
    DISK_READ_TIME, // from queueing to completion, summed over requests
    DISK_WRITES,
    DISK_WRITTEN_BYTES,
    DISK_WRITE_TIME,
    DISK_BUSY,       // time with any request under way
    DISK_QUEUE_TIME, // of all requests, flushes and discards too
    DISK_ERRORS,     // SCSI only
    DISK_FIGURES,
} DiskFigure;

typedef enum {
    LINK_RECEIVED_BYTES,
    LINK_RECEIVED_PACKETS,
    LINK_SENT_BYTES,
    LINK_SENT_PACKETS,
    LINK_ERRORS,
    LINK_DROPS,
    LINK_SPEED, // state: bytes a second each way
    LINK_FIGURES,
} LinkFigure;

typedef enum {
    PROTOCOL_TCP_SENT, // segments
    PROTOCOL_TCP_RESENT,
    PROTOCOL_TCP_CONNECTS,
    PROTOCOL_TCP_ACCEPTS,
    PROTOCOL_TCP_LISTEN_DROPS,
    PROTOCOL_UDP_DROPS,
    PROTOCOL_FIGURES,
} ProtocolFigure;

// Those from TASK_RESIDENT on are states.
typedef enum {
    TASK_CPU,  // exact
    TASK_USER, // this and the next move in steps of 10 ms: see task_times()
    TASK_SYSTEM,
    TASK_MINOR_FAULTS,
    TASK_MAJOR_FAULTS,
    TASK_READ_BYTES, // DETAIL_IO: from and to storage, with ended children's unless DETAIL_THREADS
    TASK_WRITTEN_BYTES,
    TASK_RUNNABLE, // DETAIL_THREADS: this and the next three
    TASK_VOLUNTARY_SWITCHES,
    TASK_FORCED_SWITCHES,
    TASK_IO_DELAY, // only with kernel.task_delayacct
    TASK_ALIVE,    // DETAIL_LIFETIMES; of a process, the sum over its threads
    TASK_RESIDENT,
    TASK_VIRTUAL,
    TASK_THREADS,
    TASK_PEAK_RESIDENT, // only at the end of a workload
    TASK_HUGE,          // DETAIL_PAGES: transparent and hugetlb
    TASK_SWAPPED,       // DETAIL_PAGES
    TASK_FIGURES,
} TaskFigure;

typedef enum { PLACEMENT_RESIDENT, PLACEMENT_FIGURES } PlacementFigure; // a state

enum { FIGURES_MAX = MEMORY_FIGURES };

typedef struct {
    const char *name;
    SeriesKind kind;
    double scale;
} Statistic;

// Polls the target's processes, with `details` of ProcessDetail. A launched program's are polled every 100 ms
// if that divides the plan's ticks, so that little falls to the remainders.
void plan_poll_processes(Plan *plan, unsigned details);

const Statistic *family_figure(Family family, int figure);
char *family_series_name(Family family, int figure);

typedef struct {
    Family family;
    const char *instance; // or NULL
    int cpu;              // or -1
    uint32_t pid, tid;
    const char *name; // the last that a process or thread had
    // It stands for what ended under the process `pid` between two ticks. Among processes that is its
    // children, and among threads its threads too. Of those that were seen, it has only the last moments.
    bool is_remainder;
    Id series[FIGURES_MAX]; // 0 for what could not be read
} Subject;

// An array of Subject, in order of appearance. Its texts are the recording's.
typedef GArray Subjects;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subjects, g_array_unref)

Subjects *subjects_find(const Recording *recording, Family family);
// For a family with one subject. All its figures are missing if it was not recorded.
Subject subject_find(const Recording *recording, Family family);

// The number of its node, in FAMILY_NODES and FAMILY_PLACEMENT; -1 if the recording is damaged.
int subject_node(const Subject *subject);

// Whether it has any reading. A thread that did not run has none, unless with DETAIL_LIFETIMES.
bool subject_is_present(const Readings *readings, const Subject *subject);

// These give NaN for what was not measured.
// A total's growth, or a state's mean.
double subject_value(const Readings *readings, const Subject *subject, int figure);
// A total's growth a second of the readings' whole time. Of a time, that is its share.
double subject_rate(const Readings *readings, const Subject *subject, int figure);
// A state's extremes.
double subject_most(const Readings *readings, const Subject *subject, int figure);
double subject_least(const Readings *readings, const Subject *subject, int figure);
// A total's growth over all the subjects that have it. Of a state, the mean of their sum.
double subjects_sum(const Readings *readings, const Subjects *subjects, int figure);

// Shares of the time of `count` CPUs. Busy is user, system and interrupts; with stolen and idle it makes 1.
typedef struct {
    double busy, user, system, interrupts, stolen, idle, io_wait;
} CpuShares;

CpuShares cpu_shares(const Readings *readings, const Subject *cpus, guint count);

// Where the time of `count` threads or processes went, in seconds. Remainders add only to the time on a CPU.
typedef struct {
    double cpu_s;
    double user_s, system_s; // cpu_s in the kernel's proportion; NaN if it was too short to have one
    double runnable_s;
    double stolen_s;  // modelled: they are taken to have lost the same share as the CPUs did
    double blocked_s; // the rest of their lives; NaN without DETAIL_LIFETIMES
} TaskTimes;

// Without `cpus`, stolen time is NaN and counts as blocked.
TaskTimes task_times(const Readings *readings, const Subject *tasks, guint count, const CpuShares *cpus);
