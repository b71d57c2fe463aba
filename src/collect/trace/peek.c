#include "collect/trace/peek.h"

#include "base/files.h"
#include "collect/proc.h"
#include "collect/system/kernel_text.h"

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
    return plan->target == TARGET_SYSTEM ? proc_processes() : cgroup_processes(target->scope->folder);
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

// The file is "running", or has the call's number, any arguments, the stack pointer and the program counter.
bool peek_call(ThreadKey thread, BlockedCall *call)
{
    g_autofree char *text = thread_file(thread, "syscall");
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", G_N_ELEMENTS(call->arguments) + 3);
    guint count = g_strv_length(words);
    if (count < 3)
        return false;
    *call = (BlockedCall){ g_ascii_strtoll(words[0], NULL, 10),
                           .place = { .sp = g_ascii_strtoull(words[count - 2], NULL, 16),
                                      .pc = g_ascii_strtoull(words[count - 1], NULL, 16) } };
    for (guint i = 0; i < count - 3; i++)
        call->arguments[i] = g_ascii_strtoull(words[i + 1], NULL, 16);
    return call->place.pc;
}

static Id user_stack(ThreadKey thread, Converter *converter)
{
    BlockedCall call;
    if (!peek_call(thread, &call))
        return 0;
    g_autofree BlockedCopy *copy = g_new(BlockedCopy, 1);
    PerfRecord sample = sample_of_blocked(thread.pid, thread.tid, call.place, 0, copy);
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
