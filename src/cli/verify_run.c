#include "cli/verify_run.h"

#include "cli/scratch.h"
#include "collect/collector.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define WORK_NS (100 * NS_PER_MS)

static bool record_work(const KnownWork *work, uint64_t least_ns, const Plan *plan, const Machine *machine,
                        const char *folder, WorkDone *done, GError **error)
{
    Arena arena;
    const char *obstacle = work ? known_work_prepare(work, &arena) : NULL;
    if (obstacle)
        return fail(error, "%s", obstacle);
    g_array_index(plan->pids, int, 0) = getpid();
    g_autoptr(Session) session = session_from_plan("counters", plan, machine);
    g_autoptr(Writer) writer = writer_create(folder, session, plan->max_bytes, error);
    g_autoptr(Collector) collector = writer ? collector_start(plan, machine, session, writer, error) : NULL;
    if (!collector)
        return false;
    if (work)
        *done = known_work_run(work, &arena, least_ns);
    else
        g_usleep(least_ns / NS_PER_US);
    return collector_finish(collector, error);
}

// A collector takes over its process's signals, and the work its affinity and memory.
static void record_in_child(const KnownWork *work, uint64_t least_ns, const Plan *plan,
                            const Machine *machine, const char *folder, WorkRun *run)
{
    WorkRun *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_strlcpy(run->obstacle, "the work's process did not run to its end", sizeof run->obstacle);
    if (shared == MAP_FAILED)
        return;
    *shared = *run;
    pid_t child = fork();
    if (child == 0) {
        GError *error = NULL;
        record_work(work, least_ns, plan, machine, folder, &shared->done, &error);
        g_strlcpy(shared->obstacle, error ? error->message : "", sizeof shared->obstacle);
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    *run = *shared;
    munmap(shared, sizeof *shared);
}

static bool read_recording(WorkRun *run, const char *folder, const Args *args, GError **error)
{
    return (run->recording = recording_open(folder, error)) &&
           (run->readings = readings_sum(run->recording, 0, UINT64_MAX, error)) &&
           (run->panel = counting_panel(&(Query){ run->recording, args, 0, UINT64_MAX }, error));
}

WorkRun *work_run_new(const KnownWork *work, const GPtrArray *metrics, const Args *args,
                      const Machine *machine, const Catalogue *catalogue, GError **error)
{
    g_autoptr(Plan) plan = plan_new();
    plan->target = TARGET_PROCESSES;
    plan->pids = g_array_set_size(g_array_new(false, true, sizeof(int)), 1);
    plan->cpus = g_array_ref(machine->cpus);
    plan->max_bytes = GIB;
    guint measurable;
    const char *folder = counting_plan(args, machine, catalogue, metrics, plan, &measurable, error)
                             ? scratch_make(error)
                             : NULL;
    if (!folder)
        return NULL;

    // What cannot be measured is worth no work, and the recording still tells why.
    g_autoptr(WorkRun) run = g_new0(WorkRun, 1);
    record_in_child(measurable ? work : NULL, measurable ? WORK_NS : 0, plan, machine, folder, run);
    bool is_read = *run->obstacle || read_recording(run, folder, args, error);
    scratch_remove();
    return is_read ? g_steal_pointer(&run) : NULL;
}

void work_run_free(WorkRun *run)
{
    g_clear_pointer(&run->panel, panel_free);
    g_clear_pointer(&run->readings, readings_free);
    g_clear_pointer(&run->recording, recording_free);
    g_free(run);
}

Figure work_run_figure(const WorkRun *run, const Metric *metric)
{
    if (*run->obstacle)
        return (Figure){ NAN, NAN, .missing = run->obstacle };
    const Metric *recorded = catalogue_metric(panel_catalogue(run->panel), metric->set, metric->name);
    return panel_read_total(run->panel, recorded, run->readings);
}
