#include "collect/processes.h"

#include "base/files.h"
#include "collect/proc.h"

// A task is still sampled for a while after the record of its exit, as it frees its memory.
#define TASK_LINGERS_NS NS_PER_S
// A build runs the same few programs again and again.
#define MODULE_LINGERS_NS (10 * NS_PER_S)

// perf makes up a fork for each task that is there before it starts, and lists its mappings after that.
enum { MISC_FORK_IS_MADE_UP = 1 << 13 };

typedef struct {
    char name[16];
    Id id; // 0 until it is sampled under this name
    uint64_t ended_ns;
} Thread;

struct Processes {
    Modules *modules;
    GHashTable *by_pid;
    bool only_family;
    bool forks_were_lost;
    uint64_t ended_tasks;
};

static void process_free(void *pointer)
{
    Process *process = pointer;
    g_clear_pointer(&process->jit, module_free);
    g_hash_table_unref(process->threads);
    g_array_unref(process->data);
    g_array_unref(process->regions);
    g_free(process);
}

Processes *processes_new(Modules *modules, bool only_family)
{
    Processes *processes = g_new(Processes, 1);
    *processes = (Processes){ modules, g_hash_table_new_full(NULL, NULL, NULL, process_free), only_family };
    return processes;
}

void processes_free(Processes *processes)
{
    g_hash_table_unref(processes->by_pid);
    g_free(processes);
}

static Process *find(const Processes *processes, uint32_t pid)
{
    return g_hash_table_lookup(processes->by_pid, GUINT_TO_POINTER(pid));
}

// It replaces any earlier process with the same id.
static Process *add(Processes *processes, uint32_t pid)
{
    Process *process = g_new0(Process, 1);
    process->pid = pid;
    process->regions = g_array_new(false, false, sizeof(Region));
    process->data = g_array_new(false, false, sizeof(Region));
    process->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(processes->by_pid, GUINT_TO_POINTER(pid), process);
    return process;
}

static bool is_live(const Processes *processes)
{
    return processes->modules->origin->is_live;
}

static bool is_real(uint32_t pid)
{
    return pid && pid != TASK_ID_NONE;
}

static Thread *thread_of(Process *process, uint32_t tid)
{
    Thread *thread = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(tid));
    if (!thread)
        g_hash_table_insert(process->threads, GUINT_TO_POINTER(tid), thread = g_new0(Thread, 1));
    return thread;
}

static const char *name_of(const Processes *processes, Process *process, uint32_t tid)
{
    Thread *thread = thread_of(process, tid);
    if (!*thread->name && is_real(tid) && is_live(processes)) {
        g_autofree char *name = file_text("/proc/%u/task/%u/comm", process->pid, tid);
        g_strlcpy(thread->name, name ? name : "", sizeof thread->name);
    }
    return is_real(tid) ? thread->name : tid ? "[exiting]" : "[no process]";
}

static Lineage lineage_of(const Processes *processes, const Process *process)
{
    Lineage lineage = { 0 };
    for (int i = 0; process && i < LINEAGE_MAX; i++) {
        lineage.pids[i] = (pid_t)process->pid;
        process = process->parent_pid ? find(processes, process->parent_pid) : NULL;
    }
    return lineage;
}

typedef struct {
    Processes *processes;
    Process *process;
    uint64_t time_ns;
} Mapper;

static void map(const PerfMapping *mapping, void *context)
{
    const Mapper *mapper = context;
    Modules *modules = mapper->processes->modules;
    Process *process = mapper->process;
    Lineage lineage = lineage_of(mapper->processes, process);
    Module *module = modules_of_mapping(modules, mapping, mapper->time_ns, &lineage);
    if (module == modules->anonymous && !process->jit && !g_str_equal(mapping->path, "[vsyscall]"))
        process->jit = modules_new_jit(modules, &lineage);
    address_space_map(
        process->regions,
        (Region){ mapping->start, mapping->start + mapping->size, mapping->file_offset, { module } });
}

static void map_data(const PerfMapping *mapping, void *process)
{
    Region region = { mapping->start, mapping->start + mapping->size,
                      .path = g_intern_string(mapping->path) };
    address_space_map(((Process *)process)->data, region);
}

Region *process_data_at(Process *process, uint32_t tid, uint64_t address)
{
    // Reading the mappings holds up the process's own changes to them.
    enum { PAUSE_FACTOR = 100 };
    const Region *region = address_space_find(process->data, address);
    uint64_t began_ns = region || !is_real(tid) ? 0 : monotonic_ns();
    if (began_ns <= process->next_look_ns)
        return (Region *)region;
    proc_visit_mappings((pid_t)tid, map_data, process);
    process->next_look_ns = began_ns + MAX((monotonic_ns() - began_ns) * PAUSE_FACTOR, 100 * NS_PER_MS);
    return (Region *)address_space_find(process->data, address);
}

static void refresh(Processes *processes, Process *process, uint32_t tid)
{
    if (process->is_stale && !process->is_foreign && is_real(tid) && is_live(processes))
        proc_visit_code((pid_t)tid, map, &(Mapper){ processes, process, monotonic_ns() });
    process->is_stale = false;
}

void processes_follow(Processes *processes, pid_t pid, bool awaits_exec)
{
    Process *process = find(processes, (uint32_t)pid);
    if (!process || process->is_foreign)
        process = add(processes, (uint32_t)pid);
    process->seen_ns = monotonic_ns();
    process->awaits_exec = awaits_exec;
    process->is_stale = !awaits_exec;
    if (awaits_exec)
        return;
    // Now, as it may not last, and again at its first sample, as records begin only then. The first thread
    // may have ended, and then it shows no mappings.
    g_autoptr(GArray) tids = proc_threads(pid);
    ARRAY_FOR_EACH(const int, tid, tids)
        if (proc_visit_code(*tid, map, &(Mapper){ processes, process, process->seen_ns }))
            break;
}

static bool descends_from_family(const Processes *processes, uint32_t pid)
{
    ProcStatus status = { .parent = (pid_t)pid };
    for (int i = 0; i < LINEAGE_MAX && proc_read_status(status.parent, &status); i++) {
        const Process *ancestor = find(processes, (uint32_t)status.parent);
        if (ancestor)
            return !ancestor->is_foreign;
    }
    return false;
}

Process *processes_meet(Processes *processes, uint32_t pid, uint64_t time_ns)
{
    Process *process = find(processes, pid);
    if (!process) {
        bool is_foreign =
            processes->only_family && !(processes->forks_were_lost && descends_from_family(processes, pid));
        process = add(processes, pid);
        process->is_foreign = is_foreign;
        process->is_stale = true;
    }
    process->seen_ns = time_ns;
    return process;
}

Process *processes_of_sample(Processes *processes, const PerfRecord *record)
{
    Process *process = processes_meet(processes, record->pid, record->time_ns);
    if (process->is_foreign || process->awaits_exec)
        return NULL;
    refresh(processes, process, record->tid);
    return process;
}

Id processes_thread_id(Processes *processes, Process *process, uint32_t tid)
{
    Thread *thread = thread_of(process, tid);
    if (!thread->id) {
        Writer *writer = processes->modules->writer;
        const char *name = name_of(processes, process, tid);
        ThreadRecord record = { process->pid, tid, writer_text(writer, *name ? name : NULL) };
        thread->id = writer_add(writer, RECORD_THREAD, &record);
    }
    return thread->id;
}

static void rename_thread(Process *process, uint32_t tid, const char *name)
{
    Thread *thread = thread_of(process, tid);
    *thread = (Thread){ 0 };
    g_strlcpy(thread->name, name, sizeof thread->name);
}

static void exec(Process *process)
{
    g_array_set_size(process->regions, 0);
    g_array_set_size(process->data, 0);
    g_clear_pointer(&process->jit, module_free);
    process->awaits_exec = process->is_stale = false;
    process->is_starting = true;
}

static void fork_task(Processes *processes, const PerfRecord *record)
{
    Process *parent = processes_meet(processes, record->parent.pid, record->time_ns), *child = parent;
    if (record->pid != record->parent.pid) {
        refresh(processes, parent, record->parent.tid);
        child = add(processes, record->pid);
        child->parent_pid = parent->pid;
        child->seen_ns = record->time_ns;
        child->is_foreign = parent->is_foreign;
        g_array_append_vals(child->regions, parent->regions->data, parent->regions->len);
        g_array_append_vals(child->data, parent->data->data, parent->data->len);
        // It has its parent's generated code, and may write a map of its own.
        Lineage lineage = lineage_of(processes, child);
        child->jit = parent->jit ? modules_new_jit(processes->modules, &lineage) : NULL;
    }
    if (!child->is_foreign) {
        g_autofree char *name = g_strdup(name_of(processes, parent, record->parent.tid));
        rename_thread(child, record->tid, name);
    }
}

static void end_task(Processes *processes, Process *process, const PerfRecord *record)
{
    Thread *thread = thread_of(process, record->tid);
    processes->ended_tasks += !thread->ended_ns;
    thread->ended_ns = record->time_ns;
}

static gboolean mark_stale_or_drop(G_GNUC_UNUSED void *pid, void *value, G_GNUC_UNUSED void *context)
{
    Process *process = value;
    process->is_stale = true;
    process->awaits_exec = false;
    return process->is_foreign;
}

void processes_update(Processes *processes, const PerfRecord *record)
{
    uint32_t type = record->type;
    if (type == PERF_RECORD_LOST || type == RECORD_TYPE_GAP) {
        processes->forks_were_lost = true;
        g_hash_table_foreach_remove(processes->by_pid, mark_stale_or_drop, NULL);
    } else if (type == PERF_RECORD_FORK && !(record->misc & MISC_FORK_IS_MADE_UP)) {
        fork_task(processes, record);
    }
    bool is_mapping = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2;
    if (!is_mapping && type != PERF_RECORD_COMM && type != PERF_RECORD_EXIT)
        return;

    Process *process = processes_meet(processes, record->pid, record->time_ns);
    if (process->is_foreign)
        return;
    if (is_mapping && !record->mapping.is_executable) {
        map_data(&record->mapping, process);
    } else if (is_mapping) {
        map(&record->mapping, &(Mapper){ processes, process, record->time_ns });
    } else if (type == PERF_RECORD_EXIT) {
        end_task(processes, process, record);
    } else {
        if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
            exec(process);
        rename_thread(process, record->tid, record->name);
    }
}

uint64_t processes_ended_tasks(const Processes *processes)
{
    return processes->ended_tasks;
}

GArray *processes_seen_between(const Processes *processes, uint64_t from_ns, uint64_t to_ns)
{
    GArray *pids = g_array_new(false, false, sizeof(int));
    GHashTableIter all;
    g_hash_table_iter_init(&all, processes->by_pid);
    for (Process *process; g_hash_table_iter_next(&all, NULL, (void **)&process);)
        if (is_real(process->pid) && !process->is_foreign && !process->gone_ns &&
            process->seen_ns >= from_ns && process->seen_ns < to_ns)
            g_array_append_val(pids, process->pid);
    return pids;
}

static gboolean thread_is_over(G_GNUC_UNUSED void *tid, void *value, void *time_ns)
{
    const Thread *thread = value;
    return thread->ended_ns && thread->ended_ns + TASK_LINGERS_NS < *(uint64_t *)time_ns;
}

// Records wait their turn, so a process that is gone now stays until they have caught up with the present.
static bool live_process_is_over(Process *process, uint64_t time_ns)
{
    if (process->gone_ns && process->gone_ns < time_ns)
        return true;
    if (!process->gone_ns && is_real(process->pid) && proc_is_gone((pid_t)process->pid))
        process->gone_ns = monotonic_ns();
    return false;
}

typedef struct {
    bool is_live;
    uint64_t time_ns;
} Sweep;

static gboolean process_is_over(G_GNUC_UNUSED void *pid, void *value, void *context)
{
    Process *process = value;
    const Sweep *sweep = context;
    uint64_t time_ns = sweep->time_ns;
    bool lost_last_thread = g_hash_table_foreach_remove(process->threads, thread_is_over, &time_ns) &&
                            !g_hash_table_size(process->threads);
    if (sweep->is_live ? live_process_is_over(process, time_ns) : lost_last_thread)
        return true;
    ARRAY_FOR_EACH(const Region, region, process->regions)
        region->module->used_ns = MAX(region->module->used_ns, time_ns);
    return false;
}

void processes_sweep(Processes *processes, uint64_t time_ns)
{
    g_hash_table_foreach_remove(processes->by_pid, process_is_over, &(Sweep){ is_live(processes), time_ns });
    modules_sweep(processes->modules, time_ns - MIN(time_ns, MODULE_LINGERS_NS));
}
