#include "tasks/sched/syscalls.h"

#include "tasks/profile/filter.h"

enum { TOP_CALLS = 8 };

void syscalls_plan(Plan *plan, const Machine *machine)
{
    Obstacle obstacle = machine_obstacle(machine, NEED_TRACEPOINTS);
    if (obstacle.cause) {
        plan_add_note(plan, "System calls were not traced: %s. %s", obstacle.cause, obstacle.fix);
        return;
    }
    plan->traces[TRACE_SYSCALLS] = true;
    json_object_set_new(plan->details, "syscalls", json_true());
}

typedef struct {
    Filter filter;
    GArray *calls; // of SyscallsRecord
    IntMap places; // a name to 1 more than its index
} Sums;

static void add_calls(const void *record, void *context)
{
    const SyscallsRecord *calls = record;
    Sums *sums = context;
    if (!filter_takes(&sums->filter, &(SampleRecord){ .thread = calls->thread }))
        return;
    SyscallsRecord *sum =
        int_map_element(&sums->places, calls->name, sums->calls, &(SyscallsRecord){ .name = calls->name });
    sum->calls += calls->calls;
    sum->errors += calls->errors;
    sum->total_ns += calls->total_ns;
    sum->longest_ns = MAX(sum->longest_ns, calls->longest_ns);
}

static int longer_first(const void *a, const void *b)
{
    return COMPARE(((const SyscallsRecord *)b)->total_ns, ((const SyscallsRecord *)a)->total_ns);
}

bool syscalls_add_table(const Query *query, Report *report, GError **error)
{
    Recording *recording = query->recording;
    if (!json_is_true(json_object_get(recording->session->details, "syscalls")))
        return true;
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(SyscallsRecord));
    Sums sums = { filter_of_query(query, 0), calls };
    bool is_by_cpu = g_steal_pointer(&sums.filter.cpus);
    bool is_read =
        recording_read(recording, RECORD_SYSCALLS, query->from_ns, query->to_ns, add_calls, &sums, error);
    int_map_clear(&sums.places);
    if (!is_read)
        return false;

    static const Column columns[] = {
        { "call", "Call", UNIT_TEXT, .key = true },
        { "time_s", "Time", UNIT_SECONDS, METHOD_COUNTED,
          .meaning = "From entry to return, blocked or not, summed over threads." },
        { "count", "Calls", UNIT_COUNT, METHOD_COUNTED },
        { "errors", "Errors", UNIT_COUNT, METHOD_COUNTED },
        { "mean_s", "Mean", UNIT_SECONDS, METHOD_COUNTED },
        { "longest_s", "Longest", UNIT_SECONDS, METHOD_COUNTED },
        { 0 },
    };
    Table *table = report_add_table(report, "syscalls",
                                    is_by_cpu ? "System calls, on all recorded CPUs" : "System calls",
                                    VIEW_TABLE, columns);
    table->text_rows = TOP_CALLS;
    g_array_sort(calls, longer_first);
    ARRAY_FOR_EACH(const SyscallsRecord, sum, calls)
        TABLE_ADD_ROW(table, cell_text(recording_text(recording, sum->name)), cell_duration(sum->total_ns),
                      cell_count(sum->calls), cell_count(sum->errors),
                      cell_number(seconds_of(sum->total_ns) / (double)sum->calls),
                      cell_duration(sum->longest_ns));
    return true;
}
