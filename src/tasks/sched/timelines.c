// Timelines by thread and by CPU.
#include "tasks/lane.h"
#include "tasks/sched/tables.h"

// The threads that have a colour of their own among the CPUs' lanes.
enum { COLOURED_THREADS = 7 };

typedef struct {
    const Schedule *schedule;
    GHashTable *lanes; // by Thread * or Cpu *
} Timelines;

static void add_lane(Timelines *timelines, const void *owner, uint64_t spans, guint lane_count)
{
    const Schedule *schedule = timelines->schedule;
    g_hash_table_insert(timelines->lanes, (void *)owner,
                        lane_new(schedule->from_ns, schedule->to_ns, spans, lane_count));
}

// What a stretch holds is a SpanState, or a thread's index.
static void add_stretch(const Timelines *timelines, const void *owner, Stretch stretch)
{
    Lane *lane = g_hash_table_lookup(timelines->lanes, owner);
    if (lane)
        lane_add(lane, stretch);
}

static void add_span(const SpanRecord *span, uint64_t start_ns, uint64_t end_ns, void *context)
{
    const Timelines *timelines = context;
    const Thread *thread = schedule_thread(timelines->schedule, span->thread);
    if (!thread)
        return;
    add_stretch(timelines, thread, (Stretch){ start_ns, end_ns, span->state });
    if (span->state == SPAN_RUNNING)
        add_stretch(timelines, (const void *)int_map_get(&timelines->schedule->cpu_of_number, span->cpu),
                    (Stretch){ start_ns, end_ns, thread->index });
}

static const char *label_of(const Thread *thread, Report *report)
{
    return report_printf(report, "%s %u", thread->name ? thread->name : "thread", thread->tid);
}

static void add_thread_timeline(const Timelines *timelines, const GPtrArray *threads, Report *report)
{
    static const char *const states[STATE_COUNT] = { "running", "runnable", "blocked", "unknown" };
    static const Column columns[] = {
        { "thread", "Thread", UNIT_TEXT, .key = true },
        { "start_s", "Start", UNIT_SECONDS, .key = true },
        { "end_s", "End", UNIT_SECONDS },
        { "state", "State", UNIT_TEXT },
        { 0 },
    };
    Table *table = report_add_table(report, "thread_timeline", "Timeline by thread", VIEW_TIMELINE, columns);
    table->meaning =
        report_printf(report, "The states of the busiest %d threads. " LANE_COARSE_MEANING, LANES_MAX);
    table->text_rows = 0;
    POINTERS_FOR_EACH(const Thread, thread, threads) {
        const Lane *lane = g_hash_table_lookup(timelines->lanes, thread);
        const char *label = label_of(thread, report);
        ARRAY_FOR_EACH(const Stretch, stretch, lane->stretches)
            TABLE_ADD_ROW(table, cell_text(label), cell_duration(stretch->start_ns),
                          cell_duration(stretch->end_ns), cell_text(states[stretch->what]));
    }
}

static void add_cpu_timeline(const Timelines *timelines, const GPtrArray *threads, Report *report)
{
    static const Column columns[] = {
        { "lane", "CPU", UNIT_TEXT, .key = true },
        { "start_s", "Start", UNIT_SECONDS, .key = true },
        { "end_s", "End", UNIT_SECONDS },
        { "state", "Ran", UNIT_TEXT, .meaning = "The thread, if it is one of the busiest." },
        { "cpu", "CPU", UNIT_ID },
        { "name", "Thread", UNIT_TEXT },
        { "tid", "TID", UNIT_ID },
        { 0 },
    };
    Table *table = report_add_table(report, "cpu_timeline", "Timeline by CPU", VIEW_TIMELINE, columns);
    table->meaning = "Which of the target's threads ran on each CPU. " LANE_COARSE_MEANING;
    table->text_rows = 0;
    POINTERS_FOR_EACH(const Cpu, cpu, timelines->schedule->cpus) {
        const Lane *lane = g_hash_table_lookup(timelines->lanes, cpu);
        const char *label = report_printf(report, "CPU %d", cpu->cpu);
        ARRAY_FOR_EACH(const Stretch, stretch, lane->stretches) {
            const Thread *thread = timelines->schedule->threads->pdata[stretch->what];
            guint rank;
            bool has_colour =
                g_ptr_array_find((GPtrArray *)threads, thread, &rank) && rank < COLOURED_THREADS;
            TABLE_ADD_ROW(table, cell_text(label), cell_duration(stretch->start_ns),
                          cell_duration(stretch->end_ns),
                          cell_text(has_colour ? label_of(thread, report) : "others"), cell_number(cpu->cpu),
                          cell_text(thread->name), cell_count(thread->tid));
        }
    }
}

bool schedule_add_timelines(const Schedule *schedule, Report *report, GError **error)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)lane_free);
    Timelines timelines = { schedule, lanes };
    g_autoptr(GPtrArray) threads = schedule_busiest_threads(schedule);
    g_ptr_array_set_size(threads, (int)MIN(threads->len, LANES_MAX));
    POINTERS_FOR_EACH(const Thread, thread, threads)
        add_lane(&timelines, thread, thread->spans, threads->len);
    POINTERS_FOR_EACH(const Cpu, cpu, schedule->cpus)
        add_lane(&timelines, cpu, cpu->spans, schedule->cpus->len);
    if (!schedule_visit_spans(schedule, add_span, &timelines, error))
        return false;
    add_thread_timeline(&timelines, threads, report);
    add_cpu_timeline(&timelines, threads, report);
    return true;
}
