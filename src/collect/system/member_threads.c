#include "collect/system/member.h"

typedef struct {
    Account account;
    KernelFile schedstat, stat, status, io;
    uint64_t told[TASK_TOTALS];
    uint64_t start_ticks;
    uint64_t slices;
    bool is_known;  // it has been read before
    bool is_active; // it had run when it was last read
    bool is_zombie;
    bool is_gone;
} Thread;

static void thread_free(void *pointer)
{
    Thread *thread = pointer;
    kernel_file_close(&thread->schedstat);
    kernel_file_close(&thread->stat);
    kernel_file_close(&thread->status);
    kernel_file_close(&thread->io);
    g_free(thread->account.kept);
    g_free(thread);
}

static const char *read_file(Thread *thread, KernelFile *file, const char *name, const Round *round)
{
    return kernel_file_read(file, thread->is_known, round->buffer, "/proc/%d/task/%d/%s", thread->account.pid,
                            thread->account.tid, name);
}

// Unless its process has done I/O, it has done none.
static void read_io(const Member *member, Thread *thread, const Round *round, uint64_t *totals)
{
    const uint64_t *process = member->own.figures;
    for (int figure = TASK_READ_BYTES; figure < TASK_HANDED_UP; figure++)
        totals[figure] = process[figure] == ABSENT ? ABSENT : thread->told[figure];
    if (process[TASK_READ_BYTES] != ABSENT && process[TASK_READ_BYTES] + process[TASK_WRITTEN_BYTES])
        task_io_totals(read_file(thread, &thread->io, "io", round), totals);
}

// False if it is gone. `known` may be NULL.
static bool read_totals(Thread *thread, const ProcStatus *known, const Round *round, uint64_t *totals)
{
    static const char *const switches[] = { "voluntary_ctxt_switches", "nonvoluntary_ctxt_switches" };
    ProcStatus status = known ? *known : (ProcStatus){ 0 };
    if ((!known && !proc_parse_status(read_file(thread, &thread->stat, "stat", round), &status)) ||
        (thread->is_known && status.start_ticks != thread->start_ticks))
        return false;
    thread->start_ticks = status.start_ticks;
    thread->is_zombie = status.is_zombie;
    g_strlcpy(thread->account.name, status.name, sizeof thread->account.name);
    task_totals(&status.own, totals);
    totals[TASK_ALIVE] = ABSENT;
    totals[TASK_IO_DELAY] = round->has_io_delays ? ns_of_clock_ticks(status.io_delay_ticks) : ABSENT;
    kernel_keyed(read_file(thread, &thread->status, "status", round), switches,
                 totals + TASK_VOLUNTARY_SWITCHES, G_N_ELEMENTS(switches));
    return true;
}

static void read_thread(const Member *member, Thread *thread, const Round *round)
{
    enum { RUNNING, RUNNABLE, SLICES, FIELDS };
    uint64_t fields[FIELDS], totals[TASK_TOTALS];
    // Some kernels have no such file, and some give zeros.
    kernel_numbers(read_file(thread, &thread->schedstat, "schedstat", round), fields, FIELDS);
    bool is_exact = fields[SLICES] != ABSENT && (fields[SLICES] || fields[RUNNING]);
    thread->is_active =
        !is_exact || fields[RUNNING] != thread->told[TASK_CPU] || fields[SLICES] != thread->slices;
    if (!thread->is_active)
        return;
    thread->slices = fields[SLICES];
    // If it has used all of its process's time, it is the only thread that there has been.
    bool is_alone = is_exact && member->status.threads == 1 && fields[RUNNING] >= member->clock_ns &&
                    thread->account.tid == thread->account.pid;
    thread->is_gone = !read_totals(thread, is_alone ? &member->status : NULL, round, totals);
    if (thread->is_gone)
        return;
    read_io(member, thread, round, totals);
    totals[TASK_CPU] = is_exact ? fields[RUNNING] : totals[TASK_USER] + totals[TASK_SYSTEM];
    totals[TASK_RUNNABLE] = is_exact && fields[SLICES] ? fields[RUNNABLE] : ABSENT;
    tell_growth(thread->told, totals, thread->account.figures, TASK_TOTALS);
    thread->is_active = thread->is_known || !round->tick->is_first;
}

static uint64_t time_alive_ns(const Thread *thread, const Round *round)
{
    if (thread->is_known)
        return round->tick->span_ns;
    // Its start is rounded down to a clock tick.
    uint64_t age_ns = round->boot_ns - MIN(round->boot_ns, ns_of_clock_ticks(thread->start_ticks));
    return MIN(age_ns, round->tick->span_ns);
}

static void take_thread(Member *member, Thread *thread, const Round *round, bool reads)
{
    Account *account = &thread->account;
    bool was_zombie = thread->is_zombie;
    account_reset(account);
    if (reads)
        read_thread(member, thread, round);
    if (thread->is_gone)
        return;
    if (round->details & DETAIL_LIFETIMES)
        account->figures[TASK_ALIVE] = was_zombie ? 0 : time_alive_ns(thread, round);
    thread->is_known = true;

    for (int figure = 0; figure < TASK_TOTALS; figure++) {
        uint64_t growth = account->figures[figure], *sum = &member->own.figures[figure];
        if (growth != ABSENT && figure < TASK_HANDED_UP)
            member->unexplained[figure] -= (int64_t)growth;
        else if (growth != ABSENT)
            *sum = (*sum == ABSENT ? 0 : *sum) + growth;
    }
    account_visit(account, round);
}

static void add_new_threads(Member *member, const Round *round)
{
    g_auto(IntMap) known = { 0 };
    POINTERS_FOR_EACH(const Thread, thread, member->threads)
        int_map_set(&known, (uint64_t)thread->account.tid, true);
    g_autoptr(GArray) tids =
        member->status.threads > 1
            ? proc_threads(member->own.pid)
            : g_array_append_val(g_array_new(false, false, sizeof(int)), member->own.pid);
    ARRAY_FOR_EACH(const int, tid, tids) {
        if (int_map_get(&known, (uint64_t)*tid))
            continue;
        Thread *thread = g_new0(Thread, 1);
        thread->account = (Account){ FAMILY_THREADS, member->own.pid, *tid };
        for (int figure = 0; figure < TASK_FIGURES; figure++)
            thread->account.figures[figure] = ABSENT;
        g_ptr_array_add(member->threads, thread);
        take_thread(member, thread, round, true);
    }
}

// Among the first `count`, drops those that are gone, and puts the active ones first.
static void tidy_threads(Member *member, guint count)
{
    void **threads = member->threads->pdata;
    for (guint i = count; i-- > 0;)
        if (((Thread *)threads[i])->is_gone)
            g_ptr_array_remove_index_fast(member->threads, i);
    member->active_count = 0;
    for (guint i = 0; i < MIN(count, member->threads->len); i++) {
        Thread *thread = threads[i];
        if (thread->is_active) {
            threads[i] = threads[member->active_count];
            threads[member->active_count++] = thread;
        }
    }
}

// The kernel adds the I/O of children that have ended to their parent's.
static void set_children_io_apart(Member *member)
{
    for (int figure = TASK_READ_BYTES; figure < TASK_HANDED_UP; figure++) {
        uint64_t *own = &member->own.figures[figure], *children = &member->ended_children.figures[figure];
        if (*own == ABSENT)
            continue;
        int64_t rest = member->unexplained[figure] + (int64_t)*own;
        *children = member->has_reaped ? MIN((uint64_t)MAX(rest, 0), *own) : 0;
        *own -= *children;
        member->unexplained[figure] = MIN(rest, 0);
    }
}

// The process's clock was read first. Once the threads that were active explain it, the others have not run.
void member_take_threads(Member *member, const Round *round, bool is_thorough)
{
    bool has_run = member->own.figures[TASK_CPU];
    if (!member->threads)
        member->threads = g_ptr_array_new_with_free_func(thread_free);
    else if (!has_run && !is_thorough && !(round->details & DETAIL_LIFETIMES))
        return;
    for (int figure = 0; figure < TASK_INHERITED; figure++)
        member->unexplained[figure] += (int64_t)member->own.figures[figure];

    guint taken = 0;
    for (; taken < member->threads->len; taken++) {
        bool reads =
            is_thorough || (has_run && taken < member->active_count) || member->unexplained[TASK_CPU] > 0;
        if (!reads && !(round->details & DETAIL_LIFETIMES))
            break;
        take_thread(member, member->threads->pdata[taken], round, reads);
    }
    tidy_threads(member, taken);
    if (member->threads->len < member->status.threads || member->unexplained[TASK_CPU] > 0) {
        add_new_threads(member, round);
        tidy_threads(member, member->threads->len);
    }

    set_children_io_apart(member);
    for (int figure = TASK_INHERITED; figure-- > 0;) {
        bool has_lost = member->unexplained[TASK_CPU] > 0 && member->unexplained[figure] > 0;
        member->ended_threads.figures[figure] = has_lost ? (uint64_t)member->unexplained[figure] : 0;
        member->unexplained[figure] -= (int64_t)member->ended_threads.figures[figure];
    }
}
