#include "collect/collector.h"

#include "collect/attach.h"
#include "collect/objects/heap.h"
#include "collect/poller.h"
#include "collect/proc.h"
#include "collect/recorder.h"
#include "collect/signals.h"
#include "collect/translator/translation.h"
#include "collect/workload.h"

#include <signal.h>

#define WAIT_NS (100 * NS_PER_MS)
// Nothing tells of the exit of a process that is not Sonde's child.
#define ATTACHED_WAIT_NS (20 * NS_PER_MS)

struct Collector {
    const Plan *plan;
    Session *session;
    Writer *writer;
    Scope *scope;
    Workload *workload;
    GArray *pids; // of int: the processes that are followed
    sigset_t signals;
    Sampler *sampler;
    CpuMeter *meter;
    Recorder *recorder; // like the two before it, NULL if nothing is sampled
    Poller *poller;
    Translation *translation; // or NULL
    Heap *heap;               // or NULL
    uint64_t origin_ns;
    bool is_sampling;
    const char *end_cause;
    int end_signal;
    bool child_signalled;
    uint64_t asked_ns;
};

static SamplerMaker *const sampler_makers[] = {
    [SOURCE_PERF_EVENTS] = perf_sampler_new,
    [SOURCE_TIMER_SIGNALS] = timer_sampler_new,
};

static void raise_limit(int resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static bool fork_workload(Collector *collector, GError **error)
{
    Scope *scope = collector->scope;
    bool is_in_cgroup;
    collector->workload =
        workload_fork(collector->plan->command, scope->is_own ? scope->watch.id : -1, &is_in_cgroup, error);
    if (!collector->workload)
        return false;
    if (scope->is_own && !is_in_cgroup && !cgroup_add_process(scope->folder, collector->workload->pid))
        scope_fall_back_to_tasks(scope);
    if (collector->plan->target == TARGET_COMMAND)
        g_array_append_val(collector->pids, collector->workload->pid);
    return !collector->plan->affinity || workload_bind(collector->workload, collector->plan->affinity, error);
}

static bool watch_target(Collector *collector, bool *may_repeat, GError **error)
{
    Watch scope = collector->scope->watch;
    Sampler *by_task = scope.kind == WATCH_TASK ? collector->sampler : NULL;
    if (!by_task && !collector->sampler->watch(collector->sampler, scope, error))
        return false;

    switch (collector->plan->target) {
    case TARGET_COMMAND: {
        Watch workload = { WATCH_TASK, g_array_index(collector->pids, int, 0), .from_exec = true };
        return (!by_task || by_task->watch(by_task, workload, error)) &&
               cpu_meter_watch(collector->meter, workload, error);
    }
    case TARGET_PROCESSES:
        return attach_to_processes(collector->pids, by_task, collector->meter, may_repeat, error);
    case TARGET_CGROUP:
        return cpu_meter_watch(collector->meter, scope, error);
    default:
        return true;
    }
}

static void start_sampling(Collector *collector)
{
    collector->is_sampling = true;
    if (collector->sampler) {
        collector->sampler->enable(collector->sampler);
        cpu_meter_start(collector->meter, collector->pids);
    }
    poller_start(collector->poller, collector->origin_ns);
}

static bool open_sampler(Collector *collector, const Machine *machine, RecorderParts *parts, GError **error)
{
    const Plan *plan = collector->plan;
    collector->meter = cpu_meter_new(plan, machine);
    if (!(collector->sampler = sampler_makers[plan->source](plan, machine, collector->writer, error)))
        return false;
    *parts =
        (RecorderParts){ plan, collector->scope, collector->sampler, collector->meter, collector->writer };
    parts->heap = collector->heap = plan->follows_heap ? heap_new(collector->writer) : NULL;
    if (plan->translates && !(collector->translation = translation_new(plan, collector->writer, error)))
        return false;
    collector->session->per_task = collector->scope->watch.kind == WATCH_TASK;
    collector->session->cpu_counted = !plan_traces(plan);
    return watch_target(collector, &parts->may_repeat, error);
}

static bool start_recording(Collector *collector, const Machine *machine, GError **error)
{
    const Plan *plan = collector->plan;
    Session *session = collector->session;
    SourceParts sources = { plan,    machine,          collector->scope, collector->pids, collector->workload,
                            session, collector->writer };
    RecorderParts parts;
    if (!(collector->poller = poller_new(&sources, error)) ||
        (plan_samples(plan) && !open_sampler(collector, machine, &parts, error)))
        return false;

    session->started_us = g_get_real_time() + (int64_t)(plan->delay_ns / NS_PER_US);
    if (!writer_save_session(collector->writer, error))
        return false;

    session->origin_ns = parts.origin_ns = collector->origin_ns = monotonic_ns() + plan->delay_ns;
    if (collector->sampler) {
        collector->recorder = recorder_new(&parts, collector->pids);
        RecordSink sink = collector->translation
                              ? translation_start(collector->translation, collector->sampler,
                                                  collector->recorder, collector->origin_ns)
                              : recorder_sink(collector->recorder);
        collector->sampler->start(collector->sampler, sink);
    }
    if (!plan->delay_ns)
        start_sampling(collector);
    return true;
}

static bool release_workload(Collector *collector, GError **error)
{
    const char *program = collector->plan->command[0];
    // The translator must be the last, to be the first that starts.
    const char *own[] = {
        collector->sampler ? collector->sampler->library : NULL,
        collector->heap ? heap_library_for(collector->heap, program) : NULL,
        collector->translation ? translation_library(collector->translation) : NULL,
    };
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    poller_list_libraries(collector->poller, paths);
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i])
            g_ptr_array_add(paths, (char *)own[i]);
    g_ptr_array_add(paths, NULL);
    g_autofree char *libraries = g_strjoinv(":", (char **)paths->pdata);
    return workload_release(collector->workload, *libraries ? libraries : NULL, error);
}

// In a new PID namespace with the old /proc, every process id would lead to some other process.
static bool check_proc(GError **error)
{
    g_autofree char *own = g_file_read_link("/proc/self", NULL);
    return (own && g_ascii_strtoll(own, NULL, 10) == getpid()) ||
           fail(error,
                "/proc is missing, or is that of another PID namespace. Mount it: mount -t proc proc /proc");
}

Collector *collector_start(const Plan *plan, const Machine *machine, Session *session, Writer *writer,
                           GError **error)
{
    g_autoptr(Collector) collector = g_new(Collector, 1);
    *collector = (Collector){ plan, session, writer, .pids = g_array_new(false, false, sizeof(int)) };
    if (plan->target == TARGET_PROCESSES)
        g_array_append_vals(collector->pids, plan->pids->data, plan->pids->len);
    attach_note_children(collector->pids, writer);
    if (!check_proc(error) || !attach_check_processes(collector->pids, error) ||
        !(collector->scope = scope_new(plan, machine, error)) ||
        (plan->command && !fork_workload(collector, error)))
        return NULL;

    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_MEMLOCK);
    signals_take_over(&collector->signals);
    POINTERS_FOR_EACH(const char, note, plan->notes)
        writer_note(writer, "%s", note);
    if (!start_recording(collector, machine, error) ||
        (collector->workload && !release_workload(collector, error)))
        return NULL;
    return g_steal_pointer(&collector);
}

static void pause_sampling(Collector *collector)
{
    recorder_end_at(collector->recorder, monotonic_ns());
    collector->sampler->disable(collector->sampler);
    if (collector->translation)
        translation_end(collector->translation);
}

static void stop_recording(Collector *collector)
{
    Session *session = collector->session;
    const Workload *workload = collector->workload;
    cpu_meter_stop(collector->meter, collector->pids,
                   workload && workload->status >= 0 ? &workload->usage : NULL);
    uint64_t lost = collector->sampler->read_totals(collector->sampler, session);
    collector->sampler->stop(collector->sampler);
    g_clear_pointer(&collector->sampler, sampler_free);
    scope_fall_back_to_tasks(collector->scope);
    signals_allow_quit();
    if (collector->translation)
        translation_finish(collector->translation);
    if (collector->heap)
        heap_stop(collector->heap);
    recorder_finish(g_steal_pointer(&collector->recorder), lost);
}

void collector_free(Collector *collector)
{
    g_clear_pointer(&collector->poller, poller_free);
    g_clear_pointer(&collector->workload, workload_free);
    if (collector->recorder) {
        pause_sampling(collector);
        stop_recording(collector);
    }
    g_clear_pointer(&collector->sampler, sampler_free);
    g_clear_pointer(&collector->heap, heap_free);
    g_clear_pointer(&collector->translation, translation_free);
    g_clear_pointer(&collector->meter, cpu_meter_free);
    g_clear_pointer(&collector->scope, scope_free);

    g_array_unref(collector->pids);
    g_free(collector);
}

static bool any_runs(const GArray *pids)
{
    ARRAY_FOR_EACH(const int, pid, pids)
        if (proc_is_running(*pid))
            return true;
    return false;
}

static const char *find_end_cause(Collector *collector, uint64_t now_ns)
{
    const Plan *plan = collector->plan;
    if (collector->end_signal)
        return collector->end_signal == SIGQUIT ? "abandoned" : "interrupted";
    if (writer_end_cause(collector->writer))
        return writer_end_cause(collector->writer);
    // SIGCHLD tells of its end, so it need not be asked after at each of many ticks.
    bool is_due = collector->child_signalled || now_ns - collector->asked_ns >= WAIT_NS / 2;
    collector->asked_ns = is_due ? now_ns : collector->asked_ns;
    if (collector->workload && is_due && workload_has_ended(collector->workload))
        return "workload exited";
    if (plan->target == TARGET_PROCESSES && !any_runs(plan->pids))
        return "process exited";
    return plan->duration_ns && now_ns >= collector->origin_ns + plan->duration_ns ? "time up" : NULL;
}

// Returns the time at which it woke.
static uint64_t wait_once(Collector *collector)
{
    const Plan *plan = collector->plan;
    uint64_t now_ns = monotonic_ns();
    uint64_t wake_ns = now_ns + (plan->target == TARGET_PROCESSES ? ATTACHED_WAIT_NS
                                 : collector->sampler             ? WAIT_NS
                                                                  : NS_PER_S + WAIT_NS);
    wake_ns = MIN(wake_ns, poller_next_tick_ns(collector->poller));
    if (!collector->is_sampling || plan->duration_ns)
        wake_ns = MIN(wake_ns, collector->origin_ns + (collector->is_sampling ? plan->duration_ns : 0));
    int number = signals_wait(&collector->signals, wake_ns - MIN(wake_ns, now_ns));
    collector->child_signalled = number == SIGCHLD;
    if (number != SIGCHLD)
        collector->end_signal = number;

    now_ns = monotonic_ns();
    collector->end_cause = find_end_cause(collector, now_ns);
    if (!collector->end_cause && !collector->is_sampling && now_ns >= collector->origin_ns)
        start_sampling(collector);
    if (!collector->end_cause)
        poller_tick(collector->poller, now_ns);
    return now_ns;
}

bool collector_wait(Collector *collector, Progress *progress)
{
    // Of many short ticks, the caller hears only now and then.
    uint64_t now_ns, until_ns = monotonic_ns() + (collector->plan->shows_intervals ? 0 : 5 * WAIT_NS / 2);
    do
        now_ns = wait_once(collector);
    while (!collector->end_cause && now_ns < until_ns);

    *progress =
        (Progress){ now_ns - MIN(now_ns, collector->origin_ns), poller_flushed_ns(collector->poller) };
    if (collector->recorder) {
        progress->flushed_ns = MIN(progress->flushed_ns, recorder_flushed_ns(collector->recorder));
        progress->samples = recorder_samples(collector->recorder);
    }
    return !collector->end_cause;
}

void collector_end(Collector *collector, const char *cause)
{
    collector->end_cause = cause;
}

bool collector_finish(Collector *collector, GError **error)
{
    if (!collector->is_sampling)
        writer_note(collector->writer,
                    "Collection ended before the delay was over, so nothing was measured.");
    if (collector->recorder)
        pause_sampling(collector);
    poller_finish(collector->poller);
    if (collector->recorder)
        stop_recording(collector);

    // Ctrl-C has reached the workload too, and most end at once.
    if (collector->end_signal && collector_running_workload(collector))
        signals_wait(&collector->signals, WAIT_NS);
    Session *session = collector->session;
    if (collector->workload && workload_has_ended(collector->workload))
        session->exit_status = collector->workload->status;
    const char *cut_by = writer_end_cause(collector->writer);
    session->end_cause = g_strdup(cut_by ? cut_by : collector->end_cause);
    return writer_save_session(collector->writer, error);
}

bool collector_was_abandoned(const Collector *collector)
{
    return collector->end_signal == SIGQUIT;
}

pid_t collector_running_workload(Collector *collector)
{
    return collector->workload && !workload_has_ended(collector->workload) ? collector->workload->pid : 0;
}

int collector_wait_for_workload(Collector *collector)
{
    // Keys reach the workload from the terminal, and what they do is for it to decide.
    while (collector_running_workload(collector))
        if (signals_wait(&collector->signals, NS_PER_S) == SIGTERM && collector_running_workload(collector))
            return 128 + SIGTERM;
    return collector->workload ? collector->workload->status : 0;
}
