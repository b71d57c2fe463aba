// Counts and times the target's system calls, in sums for each thread, call and tick.
#include "base/parse.h"
#include "collect/trace/tracer.h"

#include <asm/unistd.h>

enum { POINT_ENTER, POINT_EXIT };
enum { FIELD_NUMBER, FIELD_RESULT };
// A result from minus this to -1 is an error. From ERESTARTSYS on, the program does not see them.
enum { ERROR_MAX = 511 };

// Made from this architecture's <asm/unistd.h>.
static const char *const names[] = {
#include "collect/trace/syscall_names.h"
};

// A call under way.
typedef struct {
    Id thread;
    uint32_t pid;
    uint32_t number;
    bool is_active;
    uint64_t start_ns;
    uint64_t summed_ns; // until when its time is in the sums
} Call;

typedef struct {
    Tracer base;
    const Plan *plan;
    Writer *writer;
    GHashTable *calls; // by tid
    GArray *sums;      // of SyscallsRecord
    IntMap places;     // (thread, number) to 1 more than its index in `sums`
    uint64_t from_ns;  // the sums cover the time since
    uint64_t tick_end_ns;
    uint64_t gap_end_ns;
} Syscalls;

static Id name_of(Writer *writer, uint32_t number)
{
    if (number < G_N_ELEMENTS(names) && names[number])
        return writer_text(writer, names[number]);
    g_autofree char *name = g_strdup_printf("syscall_%d", (int)number);
    return writer_text(writer, name);
}

static SyscallsRecord *add_time(Syscalls *syscalls, Call *call, uint64_t time_ns)
{
    uint64_t key = int_map_pair(call->thread, call->number), place = int_map_get(&syscalls->places, key);
    if (!place) {
        SyscallsRecord sum = { syscalls->from_ns, call->thread, name_of(syscalls->writer, call->number) };
        int_map_set(&syscalls->places, key, place = g_array_append_val(syscalls->sums, sum)->len);
    }
    SyscallsRecord *sum = &g_array_index(syscalls->sums, SyscallsRecord, place - 1);
    sum->total_ns += time_ns - call->summed_ns;
    sum->longest_ns = MAX(sum->longest_ns, time_ns - call->start_ns);
    call->summed_ns = time_ns;
    return sum;
}

static void add_times_so_far(Syscalls *syscalls, uint64_t time_ns)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, syscalls->calls);
    for (Call *call; g_hash_table_iter_next(&all, NULL, (void **)&call);)
        if (call->is_active && time_ns > call->summed_ns)
            add_time(syscalls, call, time_ns);
}

static void write_sums(Syscalls *syscalls, uint64_t time_ns)
{
    add_times_so_far(syscalls, time_ns);
    ARRAY_FOR_EACH(const SyscallsRecord, sum, syscalls->sums)
        writer_add(syscalls->writer, RECORD_SYSCALLS, sum);
    g_array_set_size(syscalls->sums, 0);
    int_map_clear(&syscalls->places);
    syscalls->from_ns = time_ns;
}

static void catch_up(Syscalls *syscalls, uint64_t time_ns)
{
    for (; syscalls->tick_end_ns && syscalls->tick_end_ns <= time_ns;
         syscalls->tick_end_ns += syscalls->plan->poll_ns)
        write_sums(syscalls, syscalls->tick_end_ns);
}

static void take_hit(Tracer *tracer, const Hit *hit)
{
    Syscalls *syscalls = (Syscalls *)tracer;
    catch_up(syscalls, hit->time_ns);
    Call *call = g_hash_table_lookup(syscalls->calls, GUINT_TO_POINTER(hit->tid));
    if (hit->point == POINT_EXIT) {
        // With no entry, it is a child's return from fork(), or began before the records did.
        if (!call || !call->is_active)
            return;
        int64_t result = hit->fields[FIELD_RESULT];
        // rt_sigreturn() loses its number, and its result is what the signal found in that register.
        add_time(syscalls, call, hit->time_ns)->errors +=
            result < 0 && result >= -ERROR_MAX && hit->fields[FIELD_NUMBER] >= 0;
        call->is_active = false;
    } else if (hit->time_ns >= syscalls->gap_end_ns &&
               number_list_contains(syscalls->plan->cpus, (int)hit->cpu)) {
        if (!call)
            g_hash_table_insert(syscalls->calls, GUINT_TO_POINTER(hit->tid), call = g_new(Call, 1));
        *call = (Call){ hit_thread(hit), hit->pid,    (uint32_t)hit->fields[FIELD_NUMBER], true,
                        hit->time_ns,    hit->time_ns };
        add_time(syscalls, call, hit->time_ns)->calls++;
    }
}

static gboolean is_gone_at_exec(void *tid, void *call, void *event)
{
    const TaskEvent *exec = event;
    return ((const Call *)call)->pid == exec->pid && GPOINTER_TO_UINT(tid) != exec->tid;
}

static void take_task(Tracer *tracer, const TaskEvent *event)
{
    Syscalls *syscalls = (Syscalls *)tracer;
    catch_up(syscalls, event->time_ns);
    Call *call = g_hash_table_lookup(syscalls->calls, GUINT_TO_POINTER(event->tid));
    if (event->change == TASK_EXECUTES && !call)
        g_hash_table_foreach_remove(syscalls->calls, is_gone_at_exec, (void *)event);
    if (event->change != TASK_ENDS || !call)
        return;
    if (call->is_active)
        add_time(syscalls, call, event->time_ns);
    g_hash_table_remove(syscalls->calls, GUINT_TO_POINTER(event->tid));
}

static void take_gap(Tracer *tracer, uint64_t from_ns, uint64_t to_ns)
{
    Syscalls *syscalls = (Syscalls *)tracer;
    catch_up(syscalls, from_ns);
    add_times_so_far(syscalls, from_ns);
    g_hash_table_remove_all(syscalls->calls);
    syscalls->gap_end_ns = MAX(syscalls->gap_end_ns, to_ns);
    writer_note(syscalls->writer, "System calls came faster than they could be read. Some are missing from "
                                  "their counts and times.");
}

static void flush(Tracer *tracer, uint64_t time_ns, G_GNUC_UNUSED bool is_last)
{
    catch_up((Syscalls *)tracer, time_ns);
    write_sums((Syscalls *)tracer, time_ns);
}

static void destroy(Tracer *tracer)
{
    Syscalls *syscalls = (Syscalls *)tracer;
    int_map_clear(&syscalls->places);
    g_array_unref(syscalls->sums);
    g_hash_table_unref(syscalls->calls);
    g_free(syscalls);
}

Tracer *syscall_tracer_new(const Plan *plan, Writer *writer)
{
    Syscalls *syscalls = g_new(Syscalls, 1);
    *syscalls = (Syscalls){
        .base = { .points = { [POINT_ENTER] = { "raw_syscalls/sys_enter", { "id" } },
                              [POINT_EXIT] = { "raw_syscalls/sys_exit", { "id", "ret" } } },
                  .hit = take_hit,
                  .task = take_task,
                  .gap = take_gap,
                  .flush = flush,
                  .destroy = destroy },
        .plan = plan,
        .writer = writer,
        .calls = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .sums = g_array_new(false, false, sizeof(SyscallsRecord)),
        .tick_end_ns = plan->poll_ns,
    };
    return &syscalls->base;
}
