#include "cli/job/rank.h"

#include "cli/job/whole.h"
#include "cli/share.h"
#include "cli/terminal.h"
#include "collect/job/bridge.h"
#include "collect/job/clock.h"
#include "collect/signals.h"
#include "recording/folder.h"
#include "recording/layout.h"

#include <fcntl.h>
#include <sys/stat.h>

#define POLL_NS (10 * NS_PER_MS)
// A rank whose Sonde has not started this long after ours runs without one.
#define START_PATIENCE_NS (3 * NS_PER_S)
// NFS holds a write back for up to half a minute.
#define SILENCE_PATIENCE_NS (60 * NS_PER_S)
// Open MPI kills a rank one second after asking it to end.
#define INTERRUPTED_PATIENCE_NS (400 * NS_PER_MS)
// A rank that has failed keeps that from the launcher for this long, as the launcher would kill all.
#define FAILED_PATIENCE_NS (3 * NS_PER_S)

struct Rank {
    const Request *request;
    Placement placement;
    Whole *whole;
    char *folder;
    int hold;
    bool is_launched; // by a Sonde, which reports
    bool is_first;    // it wrote the job's session
    bool is_doomed;
    uint64_t joined_ns;
    Bridge *bridge; // NULL if no library follows its MPI
    guint clock_version;
    int socket; // a copy of the placement's
};

typedef enum { JOINED, TAKEN, FAILED } Joining;

static char *folder_of_rank(const char *job_folder, guint rank)
{
    g_autofree char *number = g_strdup_printf("%u", rank), *name = part_folder_name(PARTS_OF_RANKS, number);
    return g_build_filename(job_folder, name, NULL);
}

static Session *session_in(const char *folder)
{
    g_autofree char *path = session_find(folder, NULL);
    return path ? session_load(path, NULL) : NULL;
}

static bool is_of_job(const Rank *rank, const Session *session)
{
    return session && g_strcmp0(session_job(session), rank->placement.job) == 0;
}

static Joining make_own_folder(Rank *rank, GError **error)
{
    g_autofree char *folder = folder_of_rank(rank->whole->folder, rank->placement.rank);
    if (mkdir(folder, 0700) == 0) {
        rank->folder = g_steal_pointer(&folder);
        return JOINED;
    }
    if (errno == EEXIST)
        return TAKEN;
    fail_errno(error, "cannot make the folder %s", folder);
    return FAILED;
}

static Joining join_folder(Rank *rank, const char *folder, GError **error)
{
    Whole *whole = rank->whole;
    whole_set_folder(whole, folder);
    if (!folder_make_shared(folder, &whole->is_new, error))
        return FAILED;
    if (rank->is_launched)
        return make_own_folder(rank, error);
    g_autoptr(GError) cause = NULL;
    rank->is_first =
        !folder_holds_recording(folder) && session_create(whole->session, whole->session_path, &cause);
    if (cause && !g_file_test(whole->session_path, G_FILE_TEST_EXISTS)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FAILED;
    }
    g_autoptr(Session) found = rank->is_first ? NULL : session_load(whole->session_path, NULL);
    return rank->is_first || is_of_job(rank, found) ? make_own_folder(rank, error) : TAKEN;
}

// A job's name may be one that an earlier job had.
static bool join_within(Rank *rank, const char *parent, GError **error)
{
    Joining joining = TAKEN;
    for (int number = 1; joining == TAKEN; number++) {
        g_autofree char *name = g_strdup_printf(number == 1 ? "sonde-%s-job-%s" : "sonde-%s-job-%s-%d",
                                                rank->request->task->name, rank->placement.job, number),
                        *folder = g_build_filename(parent, name, NULL);
        joining = join_folder(rank, folder, error);
    }
    rank->whole->is_new = true; // whichever rank made it
    return joining == JOINED;
}

static bool join_exactly(Rank *rank, const char *folder, GError **error)
{
    Joining joining = join_folder(rank, folder, error);
    return joining == JOINED || (joining == TAKEN && folder_fail_taken(folder, error));
}

// As folder_make() would for one Sonde. The order of the tests lets other ranks be at any step of this.
static bool join(Rank *rank, GError **error)
{
    const Args *args = rank->request->args;
    if (rank->is_launched)
        return join_exactly(rank, args_text(args, "as-rank-in"), error);
    g_autofree char *asked = share_folder_stem(args);
    if (!asked)
        return join_within(rank, "", error);
    bool names_package = !args_is(args, "output", asked);
    if (!names_package && (folder_is_empty(asked) || folder_holds_recording(asked)))
        return join_exactly(rank, asked, error);
    g_autofree char *parent = names_package ? g_path_get_dirname(asked) : g_strdup(asked);
    return join_within(rank, parent, error);
}

static bool may_report(const Rank *rank)
{
    return !rank->is_launched && (rank->placement.rank == 0 || rank->is_first);
}

static bool fit_plan(Rank *rank, Plan *plan, GError **error)
{
    const Placement *placement = &rank->placement;
    const Task *task = rank->request->task;
    if (!placement->is_first_on_host && task->leave_host_to_others)
        task->leave_host_to_others(plan);
    if (plan->polls[POLL_ROOFS] && plan->roofs == ROOFS_KEPT)
        plan->roofs = ROOFS_OF_JOB;
    // --duration may end the collection of some before MPI has started.
    bool all_have_sonde = rank->is_launched && !plan->duration_ns;
    if (plan->polls[POLL_HPC] &&
        !(rank->bridge = bridge_new(placement, all_have_sonde, rank->whole->folder, rank->folder, error)))
        return false;
    plan->job_table = rank->bridge ? bridge_path(rank->bridge) : NULL;
    return true;
}

Rank *rank_join(const Request *request, const Placement *placement, Plan *plan, GError **error)
{
    const Args *args = request->args;
    g_autoptr(Rank) rank = g_new(Rank, 1);
    *rank = (Rank){ request,    *placement,   whole_new(request, args_rest(args)),
                    .hold = -1, .socket = -1, .is_launched = args_given(args, "as-rank-in") };
    session_hold_ranks(rank->whole->session, placement->count, placement->job);
    if (!join(rank, error))
        return NULL;
    if ((may_report(rank) && !whole_check(rank->whole, request, error)) || !fit_plan(rank, plan, error)) {
        folder_discard(rank->folder, false, true);
        rank_withdraw(rank);
        return NULL;
    }
    rank->hold = folder_hold(rank->folder);
    rank->socket = fcntl(placement->socket, F_DUPFD_CLOEXEC, 0);
    rank->joined_ns = monotonic_ns();
    if (may_report(rank) && placement->rank == 0) {
        rank->whole->hold = folder_hold(rank->whole->folder);
        // A launcher that kills the job leaves no time to say it.
        say(args, LEVEL_INFO, "recording %u ranks in %s", placement->count, rank->whole->folder);
    }
    return g_steal_pointer(&rank);
}

void rank_free(Rank *rank)
{
    g_clear_pointer(&rank->bridge, bridge_free);
    close_descriptor(&rank->hold);
    close_descriptor(&rank->socket);
    whole_free(rank->whole);
    g_free(rank->folder);
    g_free(rank);
}

const char *rank_folder(const Rank *rank)
{
    return rank->folder;
}

void rank_withdraw(const Rank *rank)
{
    if (!rank->is_launched)
        whole_discard(rank->whole);
    else if (rank->whole->is_new)
        rmdir(rank->whole->folder);
}

const char *rank_tick(Rank *rank, Session *session, Writer *writer)
{
    guint version = rank->bridge ? bridge_comparisons(rank->bridge) : 0;
    if (!session->part || version != rank->clock_version) {
        session_set_part(session, rank->placement.count,
                         version ? bridge_clock(rank->bridge, session->origin_ns) : clock_of_host(session));
        writer_save_session(writer, NULL);
    }
    rank->clock_version = version;
    if (!rank->bridge)
        return NULL;
    rank->is_doomed |= whole_is_doomed(rank->whole);
    return bridge_wants_end(rank->bridge) ? END_AT_FINALIZE : rank->is_doomed ? "a rank failed" : NULL;
}

bool rank_seal(Rank *rank)
{
    close_descriptor(&rank->hold);
    return rank->bridge && bridge_seal(rank->bridge) && !rank->is_doomed;
}

typedef struct {
    uint64_t until_ns;
    sigset_t endings;
} Patience;

static void hurry(Patience *patience)
{
    patience->until_ns = MIN(patience->until_ns, monotonic_ns() + INTERRUPTED_PATIENCE_NS);
}

// False once it is spent.
static bool wait_a_little(Patience *patience)
{
    if (signals_wait(&patience->endings, POLL_NS))
        hurry(patience);
    return monotonic_ns() < patience->until_ns;
}

static Patience patience_until(uint64_t until_ns)
{
    Patience patience = { until_ns };
    signals_take_over(&patience.endings);
    sigdelset(&patience.endings, SIGCHLD);
    return patience;
}

static off_t size_of_data(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, DATA_FILE_NAME, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

// A hold shows only on its own host. A rank on another is alive for as long as it writes.
static void await_rank(const Rank *rank, guint other, Patience *patience)
{
    g_autofree char *folder = folder_of_rank(rank->whole->folder, other);
    const char *host = document_string(rank->whole->session->machine, "host");
    off_t size = -1;
    uint64_t grew_ns = 0;
    do {
        bool is_held = folder_is_held(folder);
        g_autoptr(Session) session = is_held ? NULL : session_in(folder);
        uint64_t now_ns = monotonic_ns();
        if (!is_held && !session && now_ns > rank->joined_ns + START_PATIENCE_NS)
            return;
        if (!session)
            continue;
        off_t before = size;
        if ((size = size_of_data(folder)) != before)
            grew_ns = now_ns;
        if (session->end_cause || g_strcmp0(document_string(session->machine, "host"), host) == 0 ||
            now_ns > grew_ns + SILENCE_PATIENCE_NS)
            return;
    } while (wait_a_little(patience));
}

static bool falls_to(const Rank *rank, Patience *patience)
{
    if (!may_report(rank) || rank->placement.rank == 0)
        return may_report(rank);
    g_autofree char *first = folder_of_rank(rank->whole->folder, 0);
    while (!g_file_test(first, G_FILE_TEST_EXISTS))
        if (monotonic_ns() > rank->joined_ns + START_PATIENCE_NS || !wait_a_little(patience))
            return true;
    return false;
}

static void await_ranks(const Rank *rank, Patience *patience)
{
    for (guint other = 0; other < rank->placement.count && monotonic_ns() < patience->until_ns; other++)
        await_rank(rank, other, patience);
}

static void await_report(const Rank *rank, Patience *patience)
{
    for (bool has_ended = false; !has_ended;) {
        g_autoptr(Session) job = session_in(rank->whole->folder);
        if (!(has_ended = job && job->end_cause) && !wait_a_little(patience))
            return;
    }
    for (patience->until_ns = UINT64_MAX; folder_is_held(rank->whole->folder) && wait_a_little(patience);)
        continue;
}

static void report_job(Rank *rank, Patience *patience, GError **error)
{
    await_ranks(rank, patience);
    // Open MPI gives a rank a terminal, wherever its own output goes.
    g_setenv("NO_COLOR", "1", true);
    whole_conclude(rank->whole, rank->request, -1, error);
    close_descriptor(&rank->whole->hold);
}

static void remove_carried(Rank *rank)
{
    folder_discard(rank->folder, true, true);
    rank->whole->is_new = true;
    rank_withdraw(rank);
}

void rank_conclude(Rank *rank, Session *session, Writer *writer, GError **error)
{
    if (rank->bridge && bridge_was_carried(rank->bridge)) {
        remove_carried(rank);
        return;
    }
    if (g_str_equal(session->end_cause, "abandoned"))
        return;
    if (g_str_equal(session->end_cause, END_AT_FINALIZE))
        writer_save_session(writer, NULL);
    bool is_interrupted = g_str_equal(session->end_cause, "interrupted");
    bool has_deserted = session->exit_status >= 0 && rank->bridge && bridge_is_needed(rank->bridge);
    bool has_failed = session->exit_status > 0 || has_deserted;
    if (has_deserted && !is_interrupted)
        whole_doom(rank->whole);
    bool is_short_of_time = has_failed || is_interrupted || rank->is_doomed;
    if (!is_short_of_time)
        close_descriptor(&rank->socket);
    Patience patience = patience_until(is_short_of_time ? monotonic_ns() + FAILED_PATIENCE_NS : UINT64_MAX);
    if (falls_to(rank, &patience)) {
        if (is_interrupted)
            hurry(&patience);
        report_job(rank, &patience, error);
    } else if (has_failed) {
        (rank->is_launched ? await_ranks : await_report)(rank, &patience);
    }
}

bool ranks_have_timed_out(const char *folder, guint *ended)
{
    for (;; ++*ended) {
        g_autofree char *part = folder_of_rank(folder, *ended);
        g_autoptr(Session) session = session_in(part);
        if (!session || g_strcmp0(session->end_cause, "time up") != 0)
            return false;
        if (*ended + 1 >= session_part_count(session))
            return true;
    }
}
