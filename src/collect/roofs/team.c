// The threads do not wait for one another within a trial. Each files its work under windows of time on the
// common clock, so one that is interrupted costs the window only its own part.
#include "collect/roofs/team.h"

#include "collect/affinity.h"

#include <linux/mempolicy.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define WINDOW_NS (2 * NS_PER_MS)
#define STINT_NS (40 * NS_PER_US)
#define HUGE_PAGE_BYTES (2 * MIB)
// Of a sweep through DRAM, which would outlast a trial.
#define PIECE_BYTES (4 * MIB)
// A trial that loses more of its time may have had no whole window, so it is run again.
#define SPOILING_SHARE 0.3

// In the first windows, the threads wake and the caches fill.
enum { WARMING_WINDOWS = 2, WINDOWS = 6 };

typedef struct {
    Team *team;
    Seat seat;
    GThread *thread;
    int failure; // an errno, or 0
    char *mapping, *memory;
    size_t mapped_bytes;
    size_t next_piece; // where its sweep through DRAM goes on
    double work[WINDOWS];
    double lost_share;
} Member;

struct Team {
    Member *members;
    guint count;
    GMutex gate; // held until it is known how many threads there are
    pthread_barrier_t barrier;
    Trial trial;
    uint64_t start_ns;
    bool is_over;
    guint runs;
    double lost_shares; // their sum
};

// A policy that Sonde inherited, such as that of `numactl --interleave`, is meant for the workload.
static bool settle(Member *member)
{
    if (!affinity_set_one(0, member->seat.cpu))
        return false;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, NULL, 0);
    size_t bytes = 0;
    for (int level = 0; level < MEMORY_LEVELS; level++)
        bytes = MAX(bytes, member->seat.bytes[level]);
    // Huge pages spare the TLB, and spread evenly over a cache's sets.
    member->mapped_bytes = bytes + 2 * HUGE_PAGE_BYTES;
    char *mapping =
        mmap(NULL, member->mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, member->mapped_bytes, MADV_HUGEPAGE);
    member->mapping = mapping;
    member->memory = mapping + -(uintptr_t)mapping % HUGE_PAGE_BYTES;
    for (size_t at = 0; at < bytes; at += SWEEP_STEP_BYTES)
        *(volatile double *)(member->memory + at) = 1;
    return true;
}

static uint64_t work_for(Member *member, Trial trial, uint64_t repeats)
{
    if (trial.arithmetic)
        return trial.arithmetic(repeats);
    size_t bytes = member->seat.bytes[trial.level];
    uint64_t work = 0;
    for (uint64_t i = 0; i < repeats; i++) {
        size_t at = trial.level == LEVEL_DRAM ? member->next_piece : 0;
        size_t size = trial.level == LEVEL_DRAM ? MIN(bytes - at, PIECE_BYTES) : bytes;
        work += trial.sweep(member->memory + at, size);
        if (trial.level == LEVEL_DRAM)
            member->next_piece = (at + size) % bytes;
    }
    return work;
}

// Times count from the start of the trial.
static void file_work(Member *member, uint64_t work, uint64_t from_ns, uint64_t to_ns)
{
    for (uint64_t window = from_ns / WINDOW_NS; window < WINDOWS && window * WINDOW_NS < to_ns; window++) {
        uint64_t overlap_ns = MIN(to_ns, (window + 1) * WINDOW_NS) - MAX(from_ns, window * WINDOW_NS);
        member->work[window] += (double)work * (double)overlap_ns / (double)(to_ns - from_ns);
    }
}

static void run_trial(Member *member)
{
    const Team *team = member->team;
    memset(member->work, 0, sizeof member->work);
    uint64_t start_cpu_ns = thread_cpu_ns(), first_ns = monotonic_ns() - team->start_ns, from_ns = first_ns;
    for (uint64_t repeats = 1, work = 0; from_ns < WINDOWS * WINDOW_NS;) {
        work += work_for(member, team->trial, repeats);
        uint64_t to_ns = monotonic_ns() - team->start_ns;
        if (to_ns - from_ns < STINT_NS)
            repeats *= 2;
        // A coarse clock may not have moved.
        if (to_ns == from_ns)
            continue;
        file_work(member, work, from_ns, to_ns);
        from_ns = to_ns;
        work = 0;
    }
    uint64_t due_ns = from_ns - MIN(first_ns, WARMING_WINDOWS * WINDOW_NS);
    member->lost_share = fmax(0, 1 - (double)(thread_cpu_ns() - start_cpu_ns) / (double)due_ns);
}

static void *serve(void *pointer)
{
    Member *member = pointer;
    Team *team = member->team;
    member->failure = settle(member) ? 0 : errno;
    g_mutex_lock(&team->gate);
    g_mutex_unlock(&team->gate);
    for (;;) {
        pthread_barrier_wait(&team->barrier);
        pthread_barrier_wait(&team->barrier);
        if (team->is_over)
            break;
        run_trial(member);
    }
    if (member->mapping)
        munmap(member->mapping, member->mapped_bytes);
    return NULL;
}

// Between calls, every member has done its last trial and waits at the barrier.
Team *team_new(const Seat *seats, guint count, GError **error)
{
    g_autoptr(Team) team = g_new0(Team, 1);
    team->members = g_new0(Member, count);
    g_autoptr(GError) refusal = NULL;
    g_mutex_lock(&team->gate);
    for (; team->count < count; team->count++) {
        Member *member = &team->members[team->count];
        *member = (Member){ team, seats[team->count] };
        if (!(member->thread = g_thread_try_new("sonde-roofs", serve, member, &refusal)))
            break;
    }
    pthread_barrier_init(&team->barrier, NULL, team->count + 1);
    g_mutex_unlock(&team->gate);
    pthread_barrier_wait(&team->barrier);

    if (refusal) {
        fail(error, "cannot start a thread for each CPU: %s", refusal->message);
        return NULL;
    }
    for (guint i = 0; i < count; i++) {
        if ((errno = team->members[i].failure)) {
            fail_errno(error, "cannot bind a thread and its memory to CPU %d", seats[i].cpu);
            return NULL;
        }
    }
    return g_steal_pointer(&team);
}

void team_free(Team *team)
{
    team->is_over = true;
    pthread_barrier_wait(&team->barrier);
    for (guint i = 0; i < team->count; i++)
        g_thread_join(team->members[i].thread);
    pthread_barrier_destroy(&team->barrier);
    g_free(team->members);
    g_free(team);
}

static double run_once(Team *team, double *lost_share)
{
    team->start_ns = monotonic_ns();
    pthread_barrier_wait(&team->barrier);
    pthread_barrier_wait(&team->barrier);
    double best = 0;
    for (guint window = WARMING_WINDOWS; window < WINDOWS; window++) {
        double work = 0;
        for (guint i = 0; i < team->count; i++)
            work += team->members[i].work[window];
        best = MAX(best, work);
    }
    *lost_share = 0;
    for (guint i = 0; i < team->count; i++)
        *lost_share += team->members[i].lost_share / team->count;
    team->lost_shares += *lost_share;
    team->runs++;
    return best / seconds_of(WINDOW_NS);
}

double team_run(Team *team, Trial trial)
{
    team->trial = trial;
    double lost_share, per_s = run_once(team, &lost_share);
    return lost_share > SPOILING_SHARE ? fmax(per_s, run_once(team, &lost_share)) : per_s;
}

double team_lost_share(const Team *team)
{
    return team->lost_shares / team->runs;
}
