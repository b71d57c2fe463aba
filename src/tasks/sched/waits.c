// What blocked threads waited for, and who woke them.
#include "base/text.h"
#include "tasks/c_library.h"
#include "tasks/profile/place.h"
#include "tasks/profile/tables.h"
#include "tasks/sched/tables.h"

enum { TOP_WAITS = 6, TOP_WAKERS = 6 };

typedef struct {
    const char *name;
    bool is_for_others;    // the time goes in another thread or process, which this report may have too
    const char *marks[10]; // parts of the names of the kernel's functions on the way to such a wait
} Reason;

static const Reason reasons[] = {
    { "lock or condition", true, { "futex" } },
    { "sleep", false, { "nanosleep", "nsleep" } },
    { "child process", true, { "do_wait", "wait4", "vfork", "kernel_clone" } },
    { "pipe", true, { "pipe_read", "pipe_write", "pipe_wait", "fifo_open" } },
    { "poll", false, { "ep_poll", "epoll", "do_select", "do_poll", "sys_poll", "poll_schedule" } },
    { "socket", false, { "sk_wait", "sk_stream", "tcp_", "unix_", "inet_", "skb_", "sock_" } },
    { "disk",
      false,
      { "io_schedule", "folio_wait", "wait_on_page", "jbd2_", "xlog_", "submit_bio", "dirty_pages",
        "fsync" } },
    { "page fault", false, { "page_fault", "mm_fault" } },
    { "terminal", false, { "tty_" } },
    { "signal", true, { "sigsuspend", "sigtimedwait", "sys_pause", "signalfd" } },
    { "stopped", false, { "signal_stop", "ptrace_stop", "freezer", "refrigerator" } },
    { "file lock", true, { "flock", "setlk", "locks_lock" } },
    { "io_uring", false, { "io_cqring" } },
    { "idle kernel thread",
      true,
      { "worker_thread", "smpboot_thread", "rcu_gp_kthread", "kcompactd", "kswapd" } },
};

// To the kernel it is a futex like any other.
static const Reason join = { "thread's end", true };

static const char *symbol_of_stack(const Recording *recording, Id stack)
{
    const FrameRecord *frame = recording_frame(recording, recording_stack(recording, stack)->frame);
    const char *name = recording_text(recording, recording_symbol(recording, frame->symbol)->name);
    return name ? name : "";
}

static bool is_in_kernel(const Recording *recording, Id stack)
{
    return stack && module_of_stack(recording, stack)->kind == MODULE_KERNEL;
}

static const Reason *reason_marked_by(const char *function)
{
    for (const Reason *reason = reasons; reason < reasons + G_N_ELEMENTS(reasons); reason++)
        for (const char *const *mark = reason->marks; *mark; mark++)
            if (strstr(function, *mark))
                return reason;
    return NULL;
}

// The innermost function that is known decides. With none, the one that called the scheduler is named.
static Reason reason_of(const Recording *recording, Id stack)
{
    Reason unlisted = { 0 };
    for (; is_in_kernel(recording, stack); stack = recording_stack(recording, stack)->parent) {
        const char *function = symbol_of_stack(recording, stack);
        const Reason *reason = reason_marked_by(function);
        if (reason)
            return *reason;
        if (!unlisted.name && *function && !strstr(function, "schedule"))
            unlisted.name = function;
    }
    return unlisted;
}

// A stack's frames in the tracepoint itself are the same for all.
static Id without_tracepoint(const Recording *recording, Id stack)
{
    while (is_in_kernel(recording, stack) && (strstr(symbol_of_stack(recording, stack), "sched_switch") ||
                                              g_str_equal(symbol_of_stack(recording, stack), "__schedule")))
        stack = recording_stack(recording, stack)->parent;
    return stack;
}

Tallies blocked_by_stack(const Schedule *schedule)
{
    const Recording *recording = schedule->query->recording;
    Tallies stacks = tallies_new();
    g_autoptr(GPtrArray) shown = schedule_busiest_threads(schedule);
    // What takes the blocked time of each thread's spans to its own, which lacks the delays that they hid.
    g_autofree double *factors = g_new0(double, schedule->threads->len + 1);
    POINTERS_FOR_EACH(const Thread, thread, shown) {
        double blocked_ns = (double)thread->times.ns[SPAN_BLOCKED];
        factors[thread->index] = blocked_ns / fmax(blocked_ns + (double)thread->times.hidden_delay_ns, 1);
        if (thread->short_ns && !thread->short_known_ns)
            tallies_add(&stacks, 0, (double)thread->short_ns * factors[thread->index], 0);
    }
    const Tallies *const kinds[] = { &schedule->long_waits, &schedule->short_waits };
    for (size_t is_short = 0; is_short < G_N_ELEMENTS(kinds); is_short++) {
        ARRAY_FOR_EACH(const Tally, wait, kinds[is_short]->all) {
            const Thread *thread = schedule->threads->pdata[wait->id >> 32];
            double weight = wait->weight * factors[thread->index];
            if (weight > 0)
                tallies_add(&stacks, without_tracepoint(recording, (Id)wait->id),
                            is_short ? weight * (double)thread->short_ns / (double)thread->short_known_ns
                                     : weight,
                            wait->samples);
        }
    }
    return stacks;
}

typedef struct {
    Reason reason;
    Level caller;     // the innermost function outside the system's libraries, or else the outermost
    const char *call; // what that one called
} Site;

static bool is_system_library(const char *module)
{
    static const char *const of_cxx[] = { "libstdc++*", "libc++*", "libgcc_s*", NULL };
    return module && (is_c_library(module) || text_matches_any(text_basename(module), of_cxx));
}

static Site site_of(const Recording *recording, Functions *functions, Id stack)
{
    Site site = { reason_of(recording, stack) };
    while (is_in_kernel(recording, stack))
        stack = recording_stack(recording, stack)->parent;
    for (Id frame; (frame = recording_stack(recording, stack)->frame);
         stack = recording_stack(recording, stack)->parent) {
        Levels levels = functions_of_frame(functions, frame);
        for (guint i = levels.count; i-- > 0;) {
            const Function *function = levels.levels[i].function;
            if (!is_system_library(function->module) && !g_str_has_prefix(function->name, "std::") &&
                !g_str_has_prefix(function->name, "__gthread")) {
                site.caller = levels.levels[i];
                return site;
            }
            site.call = function->name;
            if (strstr(site.call, "pthread_") && strstr(site.call, "join"))
                site.reason = join;
        }
    }
    return site;
}

// Returns the sums by site, whose ids are indexes into `sites`.
static Tallies blocked_by_site(const Schedule *schedule, Functions *functions, GArray *sites)
{
    g_auto(Tallies) stacks = blocked_by_stack(schedule);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Tallies sums = tallies_new();
    ARRAY_FOR_EACH(const Tally, stack, stacks.all) {
        Site site = site_of(schedule->query->recording, functions, (Id)stack->id);
        char *key = g_strdup_printf("%p %p %u", (void *)site.reason.name, (void *)site.caller.function,
                                    site.caller.line);
        guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (!place)
            place = g_array_append_val(sites, site)->len;
        g_hash_table_insert(places, key, GUINT_TO_POINTER(place));
        tallies_add(&sums, place - 1, stack->weight, stack->samples);
    }
    tallies_sort(&sums);
    return sums;
}

static const char *describe_site(const Recording *recording, const Site *site, Report *report)
{
    if (!site->caller.function)
        return site->reason.name;
    const char *where = level_describe(recording, site->caller, report);
    return site->reason.name ? report_printf(report, "%s, in %s", site->reason.name, where) : where;
}

// A program that hardly runs is held up by what its threads wait for outside it, and not by one another.
static void add_main_wait(const Schedule *schedule, const Tallies *sums, const GArray *sites, Report *report)
{
    const double least_ns = 0.4 * (double)(schedule->to_ns - schedule->from_ns);
    const Site *main = NULL;
    ARRAY_FOR_EACH(const Tally, sum, sums->all) {
        const Site *site = &g_array_index(sites, Site, sum->id);
        bool is_known = site->reason.name || site->caller.function;
        if (is_known && site->reason.name != join.name && sum->weight >= least_ns &&
            (!main || (main->reason.is_for_others && !site->reason.is_for_others)))
            main = site;
    }
    report_add_fact(
        report, FACT_HEADLINE,
        (Column){ "main_wait", "Main wait", UNIT_TEXT, .detail = true,
                  .meaning = "Where threads were blocked for much of the time, if in any one place." },
        cell_text(main ? describe_site(schedule->query->recording, main, report) : NULL));
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "has_main_wait", "Has a main wait", UNIT_FLAG, .detail = true },
                    cell_number(main != NULL));
}

void schedule_add_waits_table(const Schedule *schedule, Report *report)
{
    const Recording *recording = schedule->query->recording;
    Functions *functions = functions_new(recording, true);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(Site));
    g_auto(Tallies) sums = blocked_by_site(schedule, functions, sites);
    functions_name_variants(functions);
    add_main_wait(schedule, &sums, sites, report);

    static const Column columns[] = {
        { "blocked_s", "Blocked", UNIT_SECONDS, METHOD_SAMPLED,
          .meaning = "The time blocked here, summed over threads." },
        { "blocked_share", "Share", UNIT_RATIO, METHOD_SAMPLED, .meaning = "Its share of all blocked time." },
        { "reason", "Waits for", UNIT_TEXT, .key = true,
          .meaning = "The kind of wait, or else the kernel's function that it was in." },
        FUNCTION_COLUMNS(false, true),
        { "file", "Line", UNIT_PATH, .key = true },
        { "line", "Line", UNIT_ID, .key = true },
        { "call", "Calls", UNIT_FUNCTION, .if_room = true,
          .meaning = "The library's function that blocked." },
        { 0 },
    };
    if (json_is_true(schedule_option(schedule, "stacks"))) {
        Table *table = report_add_table(report, "waits", "Where threads block", VIEW_TABLE, columns);
        table->meaning = "Blocked time by the program's own function that made the call.";
        table->text_rows = TOP_WAITS;
        const Function none = { 0 }, unknown = { .name = (char *)NO_STACK_NAME };
        ARRAY_FOR_EACH(const Tally, sum, sums.all) {
            const Site *site = &g_array_index(sites, Site, sum->id);
            const Function *function = site->caller.function ? site->caller.function
                                       : site->reason.name   ? &none
                                                             : &unknown;
            TABLE_ADD_ROW(table, cell_number(sum->weight / NS_PER_S),
                          cell_number(sum->weight / (double)schedule->all.ns[SPAN_BLOCKED]),
                          cell_text(site->reason.name), FUNCTION_CELLS(function),
                          cell_text(recording_text(recording, site->caller.file)),
                          cell_line(site->caller.line), cell_text(site->call));
        }
    }
    functions_free(functions);
}

// A waker of the target's goes by its last name, whichever it had then.
static Tallies merged_wakers(const Schedule *schedule)
{
    g_auto(IntMap) first_ids = { 0 };
    Tallies merged = tallies_new();
    ARRAY_FOR_EACH(const Tally, pair, schedule->wakers.all) {
        const Thread *waker = schedule_thread(schedule, (Id)pair->id);
        if (waker && !int_map_get(&first_ids, waker->index) && (Id)pair->id)
            int_map_set(&first_ids, waker->index, (Id)pair->id);
        Id id = waker ? (Id)int_map_get(&first_ids, waker->index) : (Id)pair->id;
        tallies_add(&merged, int_map_pair((uint32_t)(pair->id >> 32), id), pair->weight, pair->samples);
    }
    tallies_sort(&merged);
    return merged;
}

void schedule_add_wakers_table(const Schedule *schedule, Report *report)
{
    if (!json_is_string(schedule_option(schedule, "wakeups")))
        return;
    static const Column columns[] = {
        { "blocked_s", "Blocked", UNIT_SECONDS, METHOD_COUNTED,
          .meaning = "The time blocked that these wakeups ended." },
        { "wakeups", "Wakeups", UNIT_COUNT, METHOD_COUNTED },
        { "name", "Thread", UNIT_TEXT, .key = true },
        { "tid", "TID", UNIT_ID, .key = true },
        { "waker", "Woken by", UNIT_TEXT, .key = true,
          .meaning = "A thread, or an interrupt: a timer's or a device's." },
        { "waker_tid", "Its TID", UNIT_ID, .key = true },
        { 0 },
    };
    Table *table = report_add_table(report, "wakers", "Who woke whom", VIEW_TABLE, columns);
    table->text_rows = TOP_WAKERS;
    const Recording *recording = schedule->query->recording;
    g_auto(Tallies) pairs = merged_wakers(schedule);
    ARRAY_FOR_EACH(const Tally, pair, pairs.all) {
        Id id = (Id)pair->id;
        const Thread *thread = schedule->threads->pdata[pair->id >> 32], *own = schedule_thread(schedule, id);
        const ThreadRecord *waker = id && id != WAKER_INTERRUPT ? recording_thread(recording, id) : NULL;
        const char *name = !waker ? id ? "[interrupt]" : "[unknown]"
                           : own  ? own->name
                                  : recording_text(recording, waker->name);
        TABLE_ADD_ROW(table, cell_number(pair->weight / NS_PER_S), cell_count(pair->samples),
                      cell_text(thread->name), cell_count(thread->tid), cell_text(name),
                      waker ? cell_count(waker->tid) : cell_missing());
    }
}
