#include "collect/job/placement.h"

#include "base/parse.h"
#include "recording/parts.h"

#include <sys/socket.h>

// Names of environment variables.
typedef struct {
    const char *sign; // that this launcher alone sets
    const char *rank, *count, *local_rank;
    const char *local_count, *host_count; // one of them
    const char *job[3];
} Launcher;

// One may run within another's job, and inherits its variables: the inner ones come first.
// clang-format off
static const Launcher launchers[] = {
    { "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
      "OMPI_COMM_WORLD_LOCAL_SIZE", .job = { "OMPI_MCA_orte_precondition_transports", "PMIX_NAMESPACE" } },
    // Hydra, which MPICH's family shares.
    { "MPI_LOCALNRANKS", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
      .job = { "SLURM_JOB_ID", "PBS_JOBID" } },
    { "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
      .host_count = "SLURM_STEP_NUM_NODES", .job = { "SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT" } },
    { "PMI_RANK", "PMI_RANK", "PMI_SIZE", "PMI_LOCAL_RANK", "PMI_LOCAL_SIZE", .job = { "PMI_JOBID", "PALS_APID" } },
};
// clang-format on

static uint64_t number_in(const char *variable, uint64_t otherwise)
{
    uint64_t number;
    const char *text = variable ? g_getenv(variable) : NULL;
    return text && parse_integer(text, &number) ? number : otherwise;
}

// Hydra names its job in no variable. Its proxy, at the other end of PMI_FD, is told where mpiexec listens.
static void add_hydra_address(int socket, GString *identity)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return;
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", proxy.pid), *words = NULL;
    gsize length = 0;
    g_file_get_contents(path, &words, &length, NULL);
    for (gsize at = 0, next; at < length && (next = at + strlen(words + at) + 1) < length; at = next)
        if (g_str_equal(words + at, "--control-port"))
            g_string_append(identity, words + next);
}

static void name_job(const Launcher *launcher, Placement *placement)
{
    g_autoptr(GString) identity = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(launcher->job) && launcher->job[i]; i++)
        if (g_getenv(launcher->job[i]))
            g_string_append_printf(identity, "%s%s", identity->len ? "." : "", g_getenv(launcher->job[i]));
    // Users know Slurm's jobs by their numbers.
    if (launcher->host_count && identity->len && strspn(identity->str, "0123456789.") == identity->len) {
        g_strlcpy(placement->job, identity->str, sizeof placement->job);
        return;
    }
    add_hydra_address(placement->socket, identity);
    g_string_append_printf(identity, " %u", placement->count);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity->str, -1);
    g_snprintf(placement->job, sizeof placement->job, "%.8s", hash);
}

// An interactive shell is the one task of its step that does anything.
static bool is_in_use(const Launcher *launcher)
{
    return g_getenv(launcher->sign) && !(launcher->host_count && g_getenv("SLURM_PTY_PORT"));
}

bool placement_read(Placement *placement)
{
    for (const Launcher *launcher = launchers; launcher < launchers + G_N_ELEMENTS(launchers); launcher++) {
        uint64_t rank = number_in(launcher->rank, UINT64_MAX), count = number_in(launcher->count, 0);
        if (!is_in_use(launcher) || rank >= count || count > PARTS_MAX)
            continue;
        *placement = (Placement){
            .rank = (guint)rank,
            .count = (guint)count,
            .socket = (int)number_in("PMI_FD", -1),
            .is_first_on_host = number_in(launcher->local_rank, 0) == 0,
            .spans_hosts =
                number_in(launcher->local_count, 1) != count && number_in(launcher->host_count, 0) != 1,
        };
        name_job(launcher, placement);
        return true;
    }
    return false;
}
