// The processes behind the traffic. No controller knows them, so it is samples of the cores' misses that
// tell.
#include "tasks/counting/counting.h"
#include "tasks/memory/parts.h"

// Enough to share out a second among processes, and odd so as not to beat with the kernel's ticks.
enum { FREQUENCY_HZ = 99, TEXT_ROWS = 10 };

void memory_plan_traffic(const Catalogue *catalogue, const Machine *machine, Plan *plan, json_t *details)
{
    const Metric *misses = catalogue_metric(catalogue, MEMORY_SET, "llc_mpki");
    const char *names = misses ? document_string(misses->keys, "sample") : NULL;
    if (!names || machine_obstacle(machine, NEED_HARDWARE_COUNTERS).cause ||
        (!plan_follows_program(plan) && machine_obstacle(machine, NEED_CPU_WIDE).cause))
        return;

    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    for (char **name = list; *name; name++) {
        g_autoptr(GError) error = NULL;
        Event *event = counting_event(catalogue, machine, g_strstrip(*name), &error);
        if (!event) {
            plan_add_note(plan, "The processes behind the traffic were not sampled: %s.", error->message);
            g_ptr_array_set_size(plan->events, 0);
            return;
        }
        event->user = true;
        event->kernel = !machine_obstacle(machine, NEED_KERNEL_SAMPLES).cause;
        g_ptr_array_add(plan->events, event);
    }
    plan->frequency_hz = (guint)CLAMP(machine->max_sample_rate, 1, FREQUENCY_HZ);
    bool is_whole = plan->target == TARGET_SYSTEM && plan->cpus->len == machine->cpus->len;
    json_object_set_new(details, "sampled", json_string(is_whole ? "machine" : "target"));
}

typedef struct {
    uint32_t pid;
    const char *name;
    uint64_t misses, samples;
} Process;

typedef struct {
    const Recording *recording;
    GArray *processes; // of Process
    IntMap numbers;    // by pid, from 1
    uint64_t misses;
} Tally;

static void count_sample(const SampleRecord *sample, void *context)
{
    Tally *tally = context;
    const ThreadRecord *thread = recording_thread(tally->recording, sample->thread);
    Process *process =
        int_map_element(&tally->numbers, thread->pid, tally->processes, &(Process){ thread->pid });
    if (!process->name || thread->tid == thread->pid)
        process->name = recording_text(tally->recording, thread->name);
    process->misses += sample->weight;
    process->samples++;
    tally->misses += sample->weight;
}

static int compare_misses(const void *a, const void *b)
{
    return COMPARE(((const Process *)b)->misses, ((const Process *)a)->misses);
}

bool memory_add_traffic(const Study *study, GError **error)
{
    static const Column columns[] = {
        { "share", "Share", UNIT_RATIO, METHOD_SAMPLED,
          .meaning = "Of the target's misses in the last cache." },
        { "bytes_per_s", "DDR bandwidth", UNIT_BYTES_PER_SECOND, METHOD_MODELLED,
          .meaning =
              "The machine's total, shared out as the misses are. That takes devices to move nothing." },
        { "samples", "Samples", UNIT_COUNT, .if_room = true },
        { "pid", "PID", UNIT_ID, .key = true },
        { "command", "Command", UNIT_TEXT, .key = true },
        { 0 },
    };
    const char *sampled = document_string(study->details, "sampled");
    if (!sampled)
        return true;
    const Query *query = study->query;
    g_autoptr(GArray) processes = g_array_new(false, false, sizeof(Process));
    Tally tally = { query->recording, processes };
    bool is_read =
        recording_read_samples(query->recording, query->from_ns, query->to_ns, count_sample, &tally, error);
    int_map_clear(&tally.numbers);
    if (!is_read)
        return false;

    // The controllers count for the whole machine, so their total is not that of any smaller target.
    double total =
        g_str_equal(sampled, "machine") ? report_fact(study->report, "ddr_bytes_per_s").number : NAN;
    Table *table =
        report_add_table(study->report, "traffic", "Processes behind the traffic", VIEW_TABLE, columns);
    table->text_rows = TEXT_ROWS;
    g_array_sort(processes, compare_misses);
    ARRAY_FOR_EACH(const Process, process, processes) {
        double share = (double)process->misses / (double)tally.misses;
        if (query_takes(study->query, "pid", (int)process->pid))
            TABLE_ADD_ROW(table, cell_number(share), cell_number(share * total), cell_count(process->samples),
                          cell_count(process->pid), cell_text(process->name));
    }
    return true;
}
