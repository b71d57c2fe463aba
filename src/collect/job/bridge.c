#include "collect/job/bridge.h"

#include "base/files.h"
#include "collect/injection/injection.h"
#include "collect/job/clock.h"
#include "inject/mpi/job.h"
#include "recording/folder.h"
#include "recording/layout.h"

#include <math.h>
#include <sys/mman.h>

struct Bridge {
    JobTable *table;
    int fd;
    char *path;
};

// A time namespace has a CLOCK_MONOTONIC of its own.
static uint64_t identify_clock(void)
{
    g_autofree char *boot = file_text("/proc/sys/kernel/random/boot_id"),
                    *space = g_file_read_link("/proc/self/ns/time", NULL),
                    *all = g_strjoin(" ", g_get_host_name(), boot, space, NULL),
                    *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
    hash[16] = '\0';
    return g_ascii_strtoull(hash, NULL, 16);
}

Bridge *bridge_new(const Placement *placement, bool all_have_sonde, const char *job_folder,
                   const char *own_folder, GError **error)
{
    char path[PRELOAD_PATH_BYTES];
    auto_close int fd = injection_share("job", sizeof(JobTable), path);
    JobTable *table =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *table, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (table == MAP_FAILED) {
        fail_errno(error, "cannot share memory with the workload");
        return NULL;
    }
    g_autofree char *job = g_canonicalize_filename(job_folder, NULL),
                    *own = g_canonicalize_filename(own_folder, NULL), *session = folder_session_path(own),
                    *data = g_build_filename(own, DATA_FILE_NAME, NULL);
    g_strlcpy(table->job, placement->job, sizeof table->job);
    g_strlcpy(table->job_folder, job, sizeof table->job_folder);
    g_strlcpy(table->session_path, session, sizeof table->session_path);
    g_strlcpy(table->data_path, data, sizeof table->data_path);
    table->sonde = getpid();
    table->rank = (int)placement->rank;
    table->ranks = (int)placement->count;
    table->spans_hosts = placement->spans_hosts;
    table->all_have_sonde = all_have_sonde;
    table->clock = identify_clock();
    table->epoch_ns = clock_epoch_ns();

    Bridge *bridge = g_new(Bridge, 1);
    *bridge = (Bridge){ table, take_descriptor(&fd), g_strdup(path) };
    return bridge;
}

void bridge_free(Bridge *bridge)
{
    munmap(bridge->table, sizeof *bridge->table);
    close(bridge->fd);
    g_free(bridge->path);
    g_free(bridge);
}

const char *bridge_path(const Bridge *bridge)
{
    return bridge->path;
}

guint bridge_comparisons(const Bridge *bridge)
{
    return MIN(bridge->table->comparison_count, 2);
}

// A difference between two comparisons that their errors could explain is no drift.
PartClock bridge_clock(const Bridge *bridge, uint64_t origin_ns)
{
    ClockComparison first = bridge->table->comparisons[0],
                    last = bridge->table->comparisons[bridge_comparisons(bridge) > 1];
    double gained_ns = (double)last.ahead_ns - (double)first.ahead_ns;
    if (last.at_ns <= first.at_ns || fabs(gained_ns) <= (double)first.error_ns + (double)last.error_ns) {
        ClockComparison better = first.error_ns <= last.error_ns ? first : last;
        return (PartClock){ (int64_t)(origin_ns + better.ahead_ns), 0, true, better.error_ns };
    }
    double drift = (double)(int64_t)(last.ahead_ns - first.ahead_ns) / (double)(last.at_ns - first.at_ns);
    drift = CLAMP(drift, -PART_DRIFT_MAX, PART_DRIFT_MAX);
    int64_t since_origin_ns = (int64_t)(drift * (double)(int64_t)(first.at_ns - origin_ns));
    return (PartClock){ (int64_t)(origin_ns + first.ahead_ns - since_origin_ns), drift, true,
                        MAX(first.error_ns, last.error_ns) };
}

bool bridge_wants_end(const Bridge *bridge)
{
    return bridge->table->wants_end;
}

bool bridge_seal(Bridge *bridge)
{
    bridge->table->is_sealed = true;
    return bridge->table->will_carry;
}

bool bridge_was_carried(const Bridge *bridge)
{
    return bridge->table->was_carried;
}

bool bridge_is_needed(const Bridge *bridge)
{
    return bridge->table->is_needed;
}
