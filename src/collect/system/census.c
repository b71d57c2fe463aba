#include "base/files.h"
#include "base/parse.h"
#include "collect/system/host.h"
#include "collect/system/member.h"

#include <signal.h>

// What a process does not change by running, such as its size when it is swapped out, is read this seldom.
#define REFRESH_NS (120 * NS_PER_S)
#define PAGES_ALLOWANCE_NS ((int64_t)(20 * NS_PER_MS))

enum {
    // Trying a number costs a tenth of listing a process.
    PROBES_MAX = 2048,
    // Reading pages may take one part in this many of the time.
    PAGES_PARTS_OF_PROGRAM = 100,
    PAGES_PARTS_OF_SYSTEM = 5000,
};

struct Census {
    const SourceParts *parts;
    Round round;
    GPtrArray *members; // parents before their children
    GHashTable *by_pid;
    KernelFile loadavg;
    uint64_t newest_pids[2]; // at the last tick, and at the one before
    uint64_t last_boot_ns;
    guint node_count;
    int64_t pages_budget_ns;
    bool has_noted_orphan;
    uint64_t largest_bytes;        // the most that any process was seen to have resident
    uint64_t forked_bytes;         // what a workload had of Sonde's memory before it became the program
    uint64_t workload_switches[2]; // those told so far: voluntary and forced
};

static void member_free(void *pointer)
{
    Member *member = pointer;
    kernel_file_close(&member->stat);
    kernel_file_close(&member->io);
    g_clear_pointer(&member->threads, g_ptr_array_unref);
    g_clear_pointer(&member->node_bytes, g_array_unref);
    g_free(member->own.kept);
    g_free(member->ended_children.kept);
    g_free(member->ended_threads.kept);
    g_free(member);
}

Census *census_new(const SourceParts *parts, unsigned details)
{
    g_autofree char *delays = file_text("/proc/sys/kernel/task_delayacct");
    g_autoptr(GArray) nodes = host_nodes();
    Census *census = g_new(Census, 1);
    *census = (Census){
        parts,
        { .details = details, .has_io_delays = g_strcmp0(delays, "0") != 0, .buffer = g_string_new(NULL) },
        g_ptr_array_new(),
        g_hash_table_new(NULL, NULL),
        .node_count = nodes && nodes->len ? (guint)g_array_index(nodes, int, nodes->len - 1) + 1 : 1,
        .pages_budget_ns = PAGES_ALLOWANCE_NS,
    };
    // Reading everything is slow. So that is done now, and once more to learn which threads are active, and
    // the first tick has little to do.
    for (int round = 0; round < 2; round++)
        census_take(census, &(Tick){ .is_first = true }, NULL, NULL);
    census->forked_bytes = census->largest_bytes;
    return census;
}

void census_free(Census *census)
{
    g_ptr_array_set_free_func(census->members, member_free);
    g_ptr_array_unref(census->members);
    g_hash_table_unref(census->by_pid);
    kernel_file_close(&census->loadavg);
    g_string_free(census->round.buffer, true);
    g_free(census);
}

static Member *find_member(const Census *census, pid_t pid)
{
    return g_hash_table_lookup(census->by_pid, GINT_TO_POINTER(pid));
}

// Whether a multiple of REFRESH_NS has passed since the last tick. Each `seed` has its own moment.
static bool refresh_is_due(const Census *census, pid_t seed)
{
    uint64_t shift_ns = (uint64_t)seed * NS_PER_S;
    return (census->round.boot_ns + shift_ns) / REFRESH_NS != (census->last_boot_ns + shift_ns) / REFRESH_NS;
}

static bool read_clock(clockid_t clock, uint64_t *ns)
{
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        return false;
    *ns = ns_of_timespec(time);
    return true;
}

// False if it is gone.
static bool read_member(Census *census, Member *member)
{
    const Round *round = &census->round;
    Account *own = &member->own;
    // A zombie's files are root's, so those of a program are opened early.
    bool keep = member->was_read || plan_follows_program(census->parts->plan);
    ProcStatus status;
    if (!proc_parse_status(kernel_file_read(&member->stat, keep, round->buffer, "/proc/%d/stat", own->pid),
                           &status) ||
        status.start_ticks != member->status.start_ticks)
        return false;
    member->has_reaped =
        status.children.minor_faults > (member->was_read ? member->status.children.minor_faults : 0);
    member->status = status;
    member->parent = find_member(census, status.parent);
    g_strlcpy(own->name, status.name, sizeof own->name);

    uint64_t totals[TASK_HANDED_UP] = { [TASK_CPU] = member->clock_ns };
    task_totals(&status.own, totals);
    const char *io = round->details & DETAIL_IO
                         ? kernel_file_read(&member->io, keep, round->buffer, "/proc/%d/io", own->pid)
                         : NULL;
    task_io_totals(io, totals);
    // What it did before it could be read is not of this period.
    for (int figure = TASK_READ_BYTES; figure < TASK_HANDED_UP; figure++)
        if (member->was_read && own->figures[figure] == ABSENT && totals[figure] != ABSENT)
            member->told[figure] = totals[figure];
    tell_growth(member->told, totals, own->figures, TASK_HANDED_UP);
    member->was_read = true;

    task_totals(&status.children, totals);
    totals[TASK_CPU] = totals[TASK_USER] + totals[TASK_SYSTEM];
    tell_growth(member->children_told, totals, member->ended_children.figures, TASK_INHERITED);

    bool has_memory = status.virtual_bytes;
    own->figures[TASK_RESIDENT] = has_memory ? status.resident_pages * (uint64_t)getpagesize() : ABSENT;
    census->largest_bytes = MAX(census->largest_bytes, status.resident_pages * (uint64_t)getpagesize());
    own->figures[TASK_VIRTUAL] = has_memory ? status.virtual_bytes : ABSENT;
    own->figures[TASK_THREADS] = status.threads;
    return true;
}

// Its parent is handed all that it ever used, of which only the last moments are news.
static void note_end(Census *census, Member *member)
{
    member->has_ended = true;
    g_hash_table_remove(census->by_pid, GINT_TO_POINTER(member->own.pid));
    Member *heir = member->parent;
    while (heir && heir->has_ended)
        heir = heir->parent;
    if (!heir || heir->status.ignored_signals >> (SIGCHLD - 1) & 1)
        return;
    for (int figure = 0; figure < TASK_HANDED_UP; figure++) {
        if (figure < TASK_INHERITED)
            heir->children_told[figure] += member->told[figure] + member->children_told[figure];
        else
            heir->told[figure] += member->told[figure];
    }
}

// The kernel's account of a workload that has ended has what no file of /proc has.
static void settle_workload(Census *census, Member *member)
{
    const Workload *workload = census->parts->workload;
    const Plan *plan = census->parts->plan;
    if (plan->target != TARGET_COMMAND || plan->delay_ns || workload->status < 0 ||
        workload->pid != member->own.pid)
        return;
    Account *account = member->status.children.minor_faults ? &member->ended_children : &member->own;
    uint64_t peak_bytes = (uint64_t)workload->usage.ru_maxrss * KIB;
    // The kernel's peak outlives exec, on the way to which the fork touches a little more.
    if (peak_bytes > census->forked_bytes + 4 * MIB &&
        (account == &member->own || peak_bytes > census->largest_bytes + census->largest_bytes / 10))
        account->figures[TASK_PEAK_RESIDENT] = peak_bytes;
    uint64_t totals[] = { (uint64_t)workload->usage.ru_nvcsw, (uint64_t)workload->usage.ru_nivcsw }, rest[2];
    tell_growth(census->workload_switches, totals, rest, 2);
    for (int i = 0; i < 2 && member->threads; i++) {
        uint64_t *switches = &account->figures[TASK_VOLUNTARY_SWITCHES + i];
        *switches = (*switches == ABSENT ? 0 : *switches) + rest[i];
        member->ended_threads.figures[TASK_VOLUNTARY_SWITCHES + i] = rest[i];
    }
}

static void take_pages(Census *census, Member *member)
{
    uint64_t *figures = member->own.figures, start_ns = monotonic_ns();
    if (figures[TASK_RESIDENT] == ABSENT) {
        figures[TASK_HUGE] = figures[TASK_SWAPPED] = ABSENT;
        g_clear_pointer(&member->node_bytes, g_array_unref);
    } else if (member->wants_pages) {
        member_read_pages(member, census->node_count);
        census->pages_budget_ns -= (int64_t)(monotonic_ns() - start_ns);
    }
    if (member->node_bytes && census->node_count == 1)
        g_array_index(member->node_bytes, uint64_t, 0) = figures[TASK_RESIDENT];
    member->own.node_bytes = member->node_bytes;
}

static void take_member(Census *census, Member *member, bool is_baseline)
{
    Round round = census->round;
    if (!member->is_blank) {
        account_reset(&member->own);
        account_reset(&member->ended_children);
        account_reset(&member->ended_threads);
    }
    // A kernel thread has no size.
    bool is_due = member->status.virtual_bytes && refresh_is_due(census, member->own.pid);
    if ((member->is_stale || is_due) && !read_member(census, member)) {
        note_end(census, member);
        return;
    }
    member->is_blank =
        !member->is_stale && !is_due && !round.tick->is_last && !(round.details & DETAIL_LIFETIMES);
    member->is_stale = false;
    if (member->is_bystander)
        return;
    if (is_baseline)
        round.visit = NULL;
    if (round.details & DETAIL_THREADS)
        member_take_threads(member, &round, round.tick->is_last && member->has_run);
    member->has_run |= !is_baseline && member->own.figures[TASK_CPU];
    for (int i = 0; i < 2 && member->own.figures[TASK_VOLUNTARY_SWITCHES + i] != ABSENT; i++)
        census->workload_switches[i] += member->own.figures[TASK_VOLUNTARY_SWITCHES + i];
    if (is_baseline) {
        // Its threads ran on while they were read.
        read_clock(member->clock, &member->told[TASK_CPU]);
        memset(member->unexplained, 0, sizeof member->unexplained);
    }
    member->is_news = !is_baseline;
}

static void visit_member(Census *census, Member *member)
{
    const Round *round = &census->round;
    if (round->tick->is_last)
        settle_workload(census, member);
    if (round->details & DETAIL_PAGES)
        take_pages(census, member);
    account_visit(&member->own, round);
    if (member->is_blank)
        return;
    g_strlcpy(member->ended_children.name, member->own.name, ACCOUNT_NAME_BYTES);
    g_strlcpy(member->ended_threads.name, member->own.name, ACCOUNT_NAME_BYTES);
    account_visit(&member->ended_children, round);
    if (!member->threads)
        return;
    for (int figure = 0; figure < TASK_INHERITED; figure++)
        member->ended_threads.figures[figure] += member->ended_children.figures[figure];
    account_visit(&member->ended_threads, round);
}

static void account_init(Account *account, Family family, pid_t pid, pid_t tid)
{
    *account = (Account){ family, pid, tid };
    for (int figure = TASK_INHERITED; figure < TASK_FIGURES; figure++)
        account->figures[figure] = ABSENT;
}

// NULL unless it is a process that is not followed yet.
static Member *new_member(const Census *census, pid_t pid)
{
    Member member = { .is_stale = true };
    if (find_member(census, pid) || clock_getcpuclockid(pid, &member.clock) != 0 ||
        !read_clock(member.clock, &member.clock_ns) || !proc_read_status(pid, &member.status))
        return NULL;
    account_init(&member.own, FAMILY_PROCESSES, pid, pid);
    account_init(&member.ended_children, FAMILY_PROCESSES, pid, 0);
    account_init(&member.ended_threads, FAMILY_THREADS, pid, 0);
    return memcpy(g_new(Member, 1), &member, sizeof member);
}

static int compare_starts(const void *a, const void *b)
{
    const Member *first = *(Member *const *)a, *second = *(Member *const *)b;
    int order = COMPARE(first->status.start_ticks, second->status.start_ticks);
    return order ? order : COMPARE(first->own.pid, second->own.pid);
}

static bool is_in_own_cgroup(pid_t pid)
{
    g_autofree char *own = file_text("/proc/self/cgroup"), *theirs = file_text("/proc/%d/cgroup", pid);
    return g_strcmp0(own, theirs) == 0;
}

// Nothing tells whose an orphan was, and to adopt orphans or to mark the workload would change what that
// sees. One is likely to be its own if it has stayed in its process group, or as a daemon in its cgroup.
static bool may_be_workloads(pid_t pid, pid_t parent)
{
    // These started Sonde, as `timeout` does, or were started beside it.
    if (pid == getpgrp() || parent == getppid())
        return false;
    if (getpgid(pid) == getpgrp())
        return getpgid(parent) != getpgrp();
    return getsid(pid) != getsid(parent) && is_in_own_cgroup(pid) &&
           (parent == 1 || !is_in_own_cgroup(parent));
}

static void note_orphan(Census *census, const Member *member)
{
    if (census->has_noted_orphan || census->parts->plan->target != TARGET_COMMAND ||
        !may_be_workloads(member->own.pid, member->status.parent))
        return;
    census->has_noted_orphan = true;
    writer_note(census->parts->writer,
                "Process %d (%s) may be the program's, but is left out, as its parent ended "
                "before a tick saw it. To have all such, run the program in a cgroup and use --cgroup.",
                member->own.pid, member->status.name);
}

static bool admit(Census *census, Member *member)
{
    const Plan *plan = census->parts->plan;
    bool is_first = !census->last_boot_ns;
    if (plan_follows_program(plan) &&
        !(is_first && number_list_contains(census->parts->pids, member->own.pid))) {
        const Member *parent = find_member(census, member->status.parent);
        if (!parent && !is_first)
            note_orphan(census, member);
        if (!parent)
            return false;
        member->is_bystander = parent->is_bystander || (is_first && plan->target == TARGET_PROCESSES) ||
                               member->own.pid == getpid();
    }
    g_ptr_array_add(census->members, member);
    g_hash_table_insert(census->by_pid, GINT_TO_POINTER(member->own.pid), member);
    bool has_moved_in = plan->target == TARGET_CGROUP &&
                        ns_of_clock_ticks(member->status.start_ticks + 1) < census->last_boot_ns;
    take_member(census, member, census->round.tick->is_first || has_moved_in);
    return true;
}

// The numbers that may be those of new processes. The kernel gives them out in rising order, a moment before
// the process can be seen, so each is tried twice.
static GArray *candidates(Census *census)
{
    bool is_first = !census->last_boot_ns;
    const char *load = kernel_file_read(&census->loadavg, true, census->round.buffer, "/proc/loadavg");
    uint64_t newest = kernel_number(load ? strrchr(load, ' ') : NULL), tried = census->newest_pids[1];
    bool has_wrapped = newest < census->newest_pids[0] || newest < tried;
    census->newest_pids[1] = is_first ? newest : census->newest_pids[0];
    census->newest_pids[0] = newest;
    // A sandbox may give no true number.
    bool is_untrue = newest == ABSENT || !newest;
    if (is_first || has_wrapped || is_untrue || newest - tried > PROBES_MAX || refresh_is_due(census, 0))
        return proc_processes();
    GArray *pids = g_array_new(false, false, sizeof(int));
    for (int pid = (int)tried + 1; pid <= (int)newest; pid++)
        g_array_append_val(pids, pid);
    return pids;
}

static void admit_new(Census *census, const GArray *pids)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    ARRAY_FOR_EACH(const int, pid, pids) {
        Member *member = new_member(census, *pid);
        if (member)
            g_ptr_array_add(found, member);
    }
    g_ptr_array_sort(found, compare_starts);
    POINTERS_FOR_EACH(Member, member, found)
        if (find_member(census, member->own.pid) || !admit(census, member))
            member_free(member);
}

// Those that have waited longest go first, while the time for it lasts.
static int compare_page_ages(const void *a, const void *b)
{
    const Member *first = *(Member *const *)a, *second = *(Member *const *)b;
    int order = COMPARE(first->pages_read_ns, second->pages_read_ns);
    return order ? order : COMPARE(second->status.resident_pages, first->status.resident_pages);
}

static void visit_members(Census *census)
{
    const Round *round = &census->round;
    g_autoptr(GPtrArray) members = g_ptr_array_copy(census->members, NULL, NULL);
    if (round->details & DETAIL_PAGES) {
        bool is_system = census->parts->plan->target == TARGET_SYSTEM;
        uint64_t earned_ns =
            round->tick->span_ns / (is_system ? PAGES_PARTS_OF_SYSTEM : PAGES_PARTS_OF_PROGRAM);
        // Of the whole system, only the first tick may use the allowance.
        if (!round->tick->is_first)
            census->pages_budget_ns =
                MIN(census->pages_budget_ns + (int64_t)earned_ns,
                    is_system && round->tick->time_ns ? (int64_t)earned_ns : PAGES_ALLOWANCE_NS);
        g_ptr_array_sort(members, compare_page_ages);
    }
    POINTERS_FOR_EACH(Member, member, members) {
        if (!member->is_news)
            continue;
        member->wants_pages =
            census->pages_budget_ns > 0 && (member->pages_clock_ns != member->clock_ns ||
                                            round->boot_ns - member->pages_read_ns > REFRESH_NS);
        if (member->wants_pages) {
            member->pages_read_ns = round->boot_ns;
            member->pages_clock_ns = member->clock_ns;
        }
        visit_member(census, member);
    }
}

static void drop_ended(Census *census)
{
    POINTERS_FOR_EACH(Member, member, census->members) {
        if (member->parent && member->parent->has_ended) {
            member->parent = NULL;
            member->is_stale = true;
        }
    }
    guint kept = 0;
    POINTERS_FOR_EACH(Member, member, census->members) {
        if (member->has_ended)
            member_free(member);
        else
            census->members->pdata[kept++] = member;
    }
    g_ptr_array_set_size(census->members, (int)kept);
}

// Ends are noted before any parent is read, and parents are read before their children, so that nothing is
// told twice.
void census_take(Census *census, const Tick *tick, AccountVisitor *visit, void *context)
{
    Round *round = &census->round;
    census->last_boot_ns = round->boot_ns;
    read_clock(CLOCK_BOOTTIME, &round->boot_ns);
    round->tick = tick;
    round->visit = visit;
    round->context = context;

    bool is_cgroup = census->parts->plan->target == TARGET_CGROUP;
    g_autoptr(GArray) pids = is_cgroup ? cgroup_processes(census->parts->scope->folder) : candidates(census);
    POINTERS_FOR_EACH(Member, member, census->members) {
        uint64_t before_ns = member->clock_ns;
        member->is_news = false;
        if (!read_clock(member->clock, &member->clock_ns) || member->clock_ns < before_ns)
            note_end(census, member);
        member->is_stale |= member->clock_ns != before_ns;
        // A cgroup does not list its zombies, whose last moments are still its own.
        if (is_cgroup && !member->has_ended)
            member->is_bystander = !number_list_contains(pids, member->own.pid) &&
                                   (member->is_bystander || proc_is_running(member->own.pid));
    }
    POINTERS_FOR_EACH(Member, member, census->members)
        if (!member->has_ended)
            take_member(census, member, tick->is_first);
    admit_new(census, pids);
    visit_members(census);
    drop_ended(census);
}
