#include "collect/trace/peek.h"

#include "base/files.h"
#include "collect/proc.h"
#include "collect/system/kernel_text.h"

#include <fcntl.h>
#include <stdlib.h>

#define STACK_COPY_BYTES (64 * KIB)

static void add_pids_of_cgroup(GArray *pids, const char *folder)
{
    g_autofree char *text = file_text("%s/cgroup.procs", folder);
    if (!text)
        return;
    // One outside Sonde's PID namespace is listed as 0.
    for (const char *line = *text ? text : NULL; line; line = kernel_next_line(line))
        if (kernel_number(line))
            g_array_append_vals(pids, &(int){ (int)kernel_number(line) }, 1);
    g_autoptr(GPtrArray) names = folder_names("%s", folder);
    POINTERS_FOR_EACH(const char, name, names) {
        g_autofree char *below = g_build_filename(folder, name, NULL);
        add_pids_of_cgroup(pids, below);
    }
}

// The records of their births may have been lost.
static void meet_descendants(Processes *processes, pid_t pid, IntMap *met)
{
    if (int_map_get(met, (uint64_t)pid) ||
        processes_meet(processes, (uint32_t)pid, monotonic_ns())->is_foreign)
        return;
    int_map_set(met, (uint64_t)pid, true);
    g_autoptr(GArray) children = proc_children(pid);
    ARRAY_FOR_EACH(const int, child, children)
        meet_descendants(processes, *child, met);
}

// A process that was attached to may have children that are no part of the target.
static GArray *pids_of_program(const Plan *plan, Processes *processes)
{
    if (plan->target == TARGET_COMMAND) {
        g_autoptr(GArray) known = processes_seen_between(processes, 0, UINT64_MAX);
        g_auto(IntMap) met = { 0 };
        ARRAY_FOR_EACH(const int, pid, known)
            meet_descendants(processes, *pid, &met);
    }
    return processes_seen_between(processes, 0, UINT64_MAX);
}

static GArray *pids_of_target(const Plan *plan, const TraceTarget *target)
{
    if (plan_follows_program(plan))
        return pids_of_program(plan, converter_processes(tracing_converter(target->tracing)));
    if (plan->target == TARGET_SYSTEM)
        return proc_processes();
    GArray *pids = g_array_new(false, false, sizeof(int));
    add_pids_of_cgroup(pids, target->scope->folder);
    return pids;
}

GArray *peek_threads(const Plan *plan, const TraceTarget *target)
{
    GArray *threads = g_array_new(false, false, sizeof(ThreadKey));
    g_autoptr(GArray) pids = pids_of_target(plan, target);
    ARRAY_FOR_EACH(const int, pid, pids) {
        g_autoptr(GArray) tids = proc_threads(*pid);
        ARRAY_FOR_EACH(const int, tid, tids)
            g_array_append_vals(threads, &(ThreadKey){ (uint32_t)*pid, (uint32_t)*tid }, 1);
    }
    return threads;
}

static char *thread_file(ThreadKey thread, const char *name)
{
    return file_text("/proc/%u/task/%u/%s", thread.pid, thread.tid, name);
}

bool peek_state(ThreadKey thread, bool *is_blocked, uint32_t *cpu)
{
    g_autofree char *text = thread_file(thread, "stat");
    ProcStatus status;
    if (!proc_parse_status(text, &status) || status.is_zombie)
        return false;
    *is_blocked = !status.is_runnable;
    *cpu = (uint32_t)status.cpu;
    return true;
}

bool peek_delay_ns(ThreadKey thread, uint64_t *delay_ns)
{
    // "RUNNING RUNNABLE SLICES"
    g_autofree char *text = thread_file(thread, "schedstat");
    uint64_t times_ns[2];
    kernel_numbers(text, times_ns, G_N_ELEMENTS(times_ns));
    *delay_ns = times_ns[1];
    return *delay_ns != ABSENT;
}

// The file is "running", or ends in the stack pointer and the program counter.
static bool read_registers(ThreadKey thread, uint64_t sp_and_pc[2])
{
    g_autofree char *text = thread_file(thread, "syscall");
    for (int i = 1; i >= 0; i--) {
        char *blank = text ? strrchr(text, ' ') : NULL;
        if (!blank)
            return false;
        sp_and_pc[i] = strtoull(blank, NULL, 16);
        *blank = '\0';
    }
    return sp_and_pc[1];
}

static Id user_stack(ThreadKey thread, Converter *converter)
{
    // Their numbers in the kernel's <asm/perf_regs.h>: the program counter follows the stack pointer.
    static const int sp_numbers[] = { [ARCHITECTURE_X86_64] = 7, [ARCHITECTURE_AARCH64] = 31 };
    uint64_t registers[2];
    if (!read_registers(thread, registers))
        return 0;
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/mem", thread.pid, thread.tid);
    auto_close int memory = open(path, O_RDONLY | O_CLOEXEC);
    g_autofree uint8_t *copy = g_malloc(STACK_COPY_BYTES);
    ssize_t size = memory < 0 ? -1 : pread(memory, copy, STACK_COPY_BYTES, (off_t)registers[0]);
    PerfRecord sample = {
        .type = PERF_RECORD_SAMPLE,
        .misc = PERF_RECORD_MISC_USER,
        .pid = thread.pid,
        .tid = thread.tid,
        .time_ns = monotonic_ns(),
        .sample = { .ip = registers[1],
                    .register_abi = PERF_SAMPLE_REGS_ABI_64,
                    .register_mask = UINT64_C(3) << sp_numbers[OWN_ARCHITECTURE],
                    .registers = cursor_over(registers, sizeof registers),
                    .stack = cursor_over(copy, (size_t)MAX(size, 0)) },
    };
    return converter_stack(converter, &sample);
}

Id peek_stack(ThreadKey thread, Converter *converter, Writer *writer)
{
    Id stack = user_stack(thread, converter);
    g_autofree char *function = thread_file(thread, "wchan");
    if (!function || !*function || g_str_equal(function, "0"))
        return stack;
    ModuleRecord kernel = { writer_text(writer, converter_modules(converter)->kernel->path),
                            .kind = MODULE_KERNEL };
    SymbolRecord symbol = { writer_intern(writer, RECORD_MODULE, &kernel), writer_text(writer, function) };
    FrameRecord frame = { writer_intern(writer, RECORD_SYMBOL, &symbol) };
    StackRecord top = { stack ? stack : writer_stack(writer, NULL, 0, false),
                        writer_intern(writer, RECORD_FRAME, &frame) };
    return writer_intern(writer, RECORD_STACK, &top);
}
