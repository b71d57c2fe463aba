// A table for each of the machine's resources.
#include "tasks/system/survey.h"

#define COUNTED METHOD_COUNTED
#define SAMPLED METHOD_SAMPLED

// With the figure before it as the whole.
static double share_of_previous(const Readings *readings, const Subject *subject, int figure)
{
    return subject_value(readings, subject, figure) / subject_value(readings, subject, figure - 1);
}

static void add_single_row(const Survey *survey, const Form *form, const Subject *subject)
{
    if (subject_is_present(survey->readings, subject))
        form_add_row(form, form_add(form, survey->report), NULL, survey->readings, subject);
}

static Table *add_named_rows(const Survey *survey, const Form *form, const Subjects *subjects)
{
    Table *table = form_add(form, survey->report);
    ARRAY_FOR_EACH(const Subject, subject, subjects) {
        Cell name = subject->cpu < 0 ? cell_text(subject->instance) : cell_number(subject->cpu);
        form_add_row(form, table, &name, survey->readings, subject);
    }
    return table;
}

// CPU_FIGURES stands for the busy time.
static double cpu_share(const Readings *readings, const Subject *cpu, int figure)
{
    CpuShares shares = cpu_shares(readings, cpu, 1);
    return (double[]){ shares.user, shares.system,  shares.interrupts, shares.stolen,
                       shares.idle, shares.io_wait, shares.busy }[figure];
}

void survey_add_cpus_table(const Survey *survey)
{
    // clang-format off
    const Form form = { "cpus", "Busiest CPUs", "Each CPU's time, as the kernel's ticks found it.", VIEW_TABLE,
        (const Column[]){ { "cpu", "CPU", UNIT_ID, .key = true }, { 0 } },
        (const Measure[]){
            { { "busy_share", "Busy", UNIT_RATIO, SAMPLED }, cpu_share, CPU_FIGURES },
            { { "user_share", "User", UNIT_RATIO, SAMPLED }, cpu_share, CPU_USER },
            { { "system_share", "Kernel", UNIT_RATIO, SAMPLED }, cpu_share, CPU_SYSTEM },
            { { "interrupts_share", "Interrupts", UNIT_RATIO, SAMPLED, .meaning = "Hard and soft." }, cpu_share, CPU_INTERRUPTS },
            { { "stolen_share", "Stolen", UNIT_RATIO, SAMPLED, .meaning = "Taken by the hypervisor." }, cpu_share, CPU_STOLEN },
            { { "idle_share", "Idle", UNIT_RATIO, SAMPLED }, cpu_share, CPU_IDLE },
            { { "io_wait_share", "I/O wait", UNIT_RATIO, SAMPLED,
                .meaning = "The part of the idle time in which a thread that last ran here waited for I/O." }, cpu_share, CPU_IO_WAIT },
            { { 0 } } }, 8 };
    // clang-format on
    g_autoptr(Subjects) cpus = g_array_copy(survey->cpus);
    subjects_sort(cpus, survey->readings, cpu_share, CPU_FIGURES);
    Table *table = add_named_rows(survey, &form, cpus);
    // In less than one of the kernel's ticks, no CPU has a figure.
    table->text_rows *= table_has_values(table, "busy_share");
}

// The mean of the state before `figure`, less that of `figure`.
static double not_free(const Readings *readings, const Subject *memory, int figure)
{
    return subject_value(readings, memory, figure - 1) - subject_value(readings, memory, figure);
}

double memory_used_share(const Readings *readings, const Subject *memory, G_GNUC_UNUSED int figure)
{
    return 1 - share_of_previous(readings, memory, MEMORY_AVAILABLE);
}

void survey_add_memory_table(const Survey *survey)
{
    // clang-format off
    const Form form = { "memory", "The machine's memory", "Sizes are means.", VIEW_TABLE, NULL,
        (const Measure[]){
            { { "used_bytes", "Used", UNIT_BYTES, COUNTED, .meaning = "All but what the kernel could give out without swapping." }, not_free, MEMORY_AVAILABLE },
            { { "least_available_bytes", "Least free", UNIT_BYTES, COUNTED, .meaning = "The least that was available at any tick." }, subject_least, MEMORY_AVAILABLE },
            { { "total_bytes", "Total", UNIT_BYTES, COUNTED, .detail = true }, subject_value, MEMORY_TOTAL },
            { { "cached_bytes", "Cached", UNIT_BYTES, COUNTED }, subject_value, MEMORY_CACHED },
            { { "dirty_bytes", "Dirty", UNIT_BYTES, COUNTED, .if_room = true }, subject_value, MEMORY_DIRTY },
            { { "anonymous_bytes", "Anonymous", UNIT_BYTES, COUNTED, .detail = true }, subject_value, MEMORY_ANONYMOUS },
            { { "huge_bytes", "Huge pages", UNIT_BYTES, COUNTED, .detail = true, .meaning = "Transparent ones." }, subject_value, MEMORY_ANONYMOUS_HUGE },
            { { "swap_used_bytes", "In swap", UNIT_BYTES, COUNTED, .if_room = true }, not_free, MEMORY_SWAP_FREE },
            { { "faults_per_s", "Faults", UNIT_PER_SECOND, COUNTED }, subject_rate, MEMORY_FAULTS },
            { { "major_faults_per_s", "Major", UNIT_PER_SECOND, COUNTED, .meaning = "Faults that waited for a disk." }, subject_rate, MEMORY_MAJOR_FAULTS },
            { { "swap_in_bytes_per_s", "Swap in", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, MEMORY_SWAPPED_IN },
            { { "swap_out_bytes_per_s", "Swap out", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, MEMORY_SWAPPED_OUT },
            { { "reclaim_stalls_per_s", "Reclaim stalls", UNIT_PER_SECOND, COUNTED, .detail = true,
                .meaning = "Times that a thread had to free memory before it got any." }, subject_rate, MEMORY_RECLAIM_STALLS },
            { { "compaction_stalls_per_s", "Compaction stalls", UNIT_PER_SECOND, COUNTED, .detail = true,
                .meaning = "Times that a thread had to move pages to make a huge one." }, subject_rate, MEMORY_COMPACTION_STALLS },
            { { "numa_migrated_bytes_per_s", "Moved between nodes", UNIT_BYTES_PER_SECOND, COUNTED, .detail = true }, subject_rate, MEMORY_NUMA_MIGRATED },
            { { "oom_kills", "Killed", UNIT_COUNT, COUNTED, .detail = true, .meaning = "Processes killed for want of memory." }, subject_value, MEMORY_OOM_KILLS },
            { { 0 } } }, 1 };
    // clang-format on
    add_single_row(survey, &form, &survey->memory);
}

void survey_add_limits_table(const Survey *survey)
{
    // clang-format off
    const Form form = { "limits", "The cgroup's limits", "The tightest that apply to the target, with all that shares them.", VIEW_TABLE, NULL,
        (const Measure[]){
            { { "throttled_share", "Throttled", UNIT_RATIO, COUNTED, .meaning = "The share of periods in which the CPU quota ran out." }, share_of_previous, CGROUP_THROTTLED_PERIODS },
            { { "throttled_s", "Throttled for", UNIT_SECONDS, COUNTED, .meaning = "Summed over CPUs." }, subject_value, CGROUP_THROTTLED },
            { { "quota_cpus", "Quota in CPUs", UNIT_FACTOR, COUNTED }, subject_value, CGROUP_QUOTA },
            { { "peak_memory_bytes", "Most memory", UNIT_BYTES, COUNTED, .meaning = "Without the file cache that is not in active use." }, subject_most, CGROUP_MEMORY },
            { { "memory_limit_bytes", "Memory limit", UNIT_BYTES, COUNTED }, subject_value, CGROUP_MEMORY_LIMIT },
            { { "oom_kills", "Killed", UNIT_COUNT, COUNTED, .meaning = "Processes killed for want of memory." }, subject_value, CGROUP_OOM_KILLS },
            { { 0 } } }, 1 };
    // clang-format on
    if (survey->cgroup.series[CGROUP_QUOTA] || survey->cgroup.series[CGROUP_MEMORY_LIMIT])
        add_single_row(survey, &form, &survey->cgroup);
}

// The kernel counts it in its own ticks, which may add up to a little more than all the time.
double disk_busy_share(const Readings *readings, const Subject *disk, G_GNUC_UNUSED int figure)
{
    double share = subject_rate(readings, disk, DISK_BUSY);
    return share > 1 ? 1 : share;
}

// For reads and writes together; `figure` is that of reads.
static double both_ways(const Readings *readings, const Subject *disk, int figure)
{
    return subject_rate(readings, disk, figure) + subject_rate(readings, disk, figure + DISK_WRITES);
}

// The kernel sums the requests' time in whole milliseconds, so a few quick ones seem to take none.
static double unless_zero(double mean)
{
    return mean > 0 ? mean : NAN;
}

// For reads or for writes.
static double per_request(const Readings *readings, const Subject *disk, int figure)
{
    return unless_zero(subject_value(readings, disk, figure) /
                       subject_value(readings, disk, figure < DISK_WRITES ? DISK_READS : DISK_WRITES));
}

static double per_any_request(const Readings *readings, const Subject *disk, int figure)
{
    return unless_zero(both_ways(readings, disk, figure) / both_ways(readings, disk, DISK_READS));
}

// clang-format off
const Measure disk_measures[] = {
    { { "busy_share", "Busy", UNIT_RATIO, COUNTED,
        .meaning = "The time with any request under way. A disk that serves many at once can take more even at 100%." }, disk_busy_share },
    { { "requests_per_s", "IOPS", UNIT_PER_SECOND, COUNTED }, both_ways, DISK_READS },
    { { "read_bytes_per_s", "Read", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, DISK_READ_BYTES },
    { { "write_bytes_per_s", "Written", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, DISK_WRITTEN_BYTES },
    { { "queue_depth", "Queue", UNIT_FACTOR, COUNTED, .meaning = "The mean number of requests waiting or under way." }, subject_rate, DISK_QUEUE_TIME },
    { { "latency_s", "Latency", UNIT_SECONDS, COUNTED, .meaning = "The mean time from queueing to completion." }, per_any_request, DISK_READ_TIME },
    { { "request_bytes", "Size", UNIT_BYTES, COUNTED, .meaning = "Of the mean request." }, per_any_request, DISK_READ_BYTES },
    { { "read_latency_s", "Read latency", UNIT_SECONDS, COUNTED, .if_room = true }, per_request, DISK_READ_TIME },
    { { "write_latency_s", "Write latency", UNIT_SECONDS, COUNTED, .if_room = true }, per_request, DISK_WRITE_TIME },
    { { "reads", "Reads", UNIT_COUNT, COUNTED, .detail = true }, subject_value, DISK_READS },
    { { "writes", "Writes", UNIT_COUNT, COUNTED, .detail = true }, subject_value, DISK_WRITES },
    { { "errors", "Errors", UNIT_COUNT, COUNTED, .detail = true, .meaning = "Commands that failed; only SCSI tells." }, subject_value, DISK_ERRORS },
    { { 0 } },
};
// clang-format on

void survey_add_disks_table(const Survey *survey)
{
    const Form form = { "disks",
                        "Disks",
                        "Those that were used, by any process.",
                        VIEW_TABLE,
                        (const Column[]){ { "disk", "Disk", UNIT_TEXT, .key = true }, { 0 } },
                        disk_measures,
                        8 };
    add_named_rows(survey, &form, survey->disks);
}

// In the busier direction.
double link_bytes_per_s(const Readings *readings, const Subject *link, G_GNUC_UNUSED int figure)
{
    return fmax(subject_rate(readings, link, LINK_RECEIVED_BYTES),
                subject_rate(readings, link, LINK_SENT_BYTES));
}

double link_used_share(const Readings *readings, const Subject *link, G_GNUC_UNUSED int figure)
{
    return link_bytes_per_s(readings, link, 0) / subject_value(readings, link, LINK_SPEED);
}

// clang-format off
const Measure link_measures[] = {
    { { "received_bytes_per_s", "Received", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, LINK_RECEIVED_BYTES },
    { { "sent_bytes_per_s", "Sent", UNIT_BYTES_PER_SECOND, COUNTED }, subject_rate, LINK_SENT_BYTES },
    { { "received_packets_per_s", "Packets in", UNIT_PER_SECOND, COUNTED }, subject_rate, LINK_RECEIVED_PACKETS },
    { { "sent_packets_per_s", "Packets out", UNIT_PER_SECOND, COUNTED }, subject_rate, LINK_SENT_PACKETS },
    { { "used_share", "Used", UNIT_RATIO, COUNTED, .meaning = "Of the link's speed, in the busier direction." }, link_used_share },
    { { "errors", "Errors", UNIT_COUNT, COUNTED }, subject_value, LINK_ERRORS },
    { { "drops", "Drops", UNIT_COUNT, COUNTED }, subject_value, LINK_DROPS },
    { { 0 } },
};
// clang-format on

void survey_add_network_tables(const Survey *survey)
{
    // clang-format off
    const Form links = { "links", "Network", "The links that were used, by any process.", VIEW_TABLE,
        (const Column[]){ { "link", "Link", UNIT_TEXT, .key = true }, { 0 } }, link_measures, 8 };
    const Form protocols = { "protocols", "TCP and UDP", "Of all processes in the target's network namespace.", VIEW_TABLE, NULL,
        (const Measure[]){
            { { "segments_per_s", "Segments sent", UNIT_PER_SECOND, COUNTED }, subject_rate, PROTOCOL_TCP_SENT },
            { { "resent_share", "Resent", UNIT_RATIO, COUNTED }, share_of_previous, PROTOCOL_TCP_RESENT },
            { { "connects_per_s", "Connects", UNIT_PER_SECOND, COUNTED }, subject_rate, PROTOCOL_TCP_CONNECTS },
            { { "accepts_per_s", "Accepts", UNIT_PER_SECOND, COUNTED }, subject_rate, PROTOCOL_TCP_ACCEPTS },
            { { "listen_drops", "Turned away", UNIT_COUNT, COUNTED, .meaning = "Connections that a listening socket dropped." }, subject_value, PROTOCOL_TCP_LISTEN_DROPS },
            { { "udp_drops", "UDP drops", UNIT_COUNT, COUNTED, .meaning = "IPv4 datagrams that a socket had no room for." }, subject_value, PROTOCOL_UDP_DROPS },
            { { 0 } } }, survey->links->len > 0 };
    // clang-format on
    add_named_rows(survey, &links, survey->links);
    add_single_row(survey, &protocols, &survey->protocols);
}
