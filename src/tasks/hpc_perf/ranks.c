// The ranks: one by one, in groups of like ones, and those that are missing.
#include "base/parse.h"
#include "report/format.h"
#include "tasks/hpc_perf/tables.h"

enum { LISTED_RANKS_MAX = 16, GROUPS_MAX = 8, STRIDED_RANKS_MIN = 5, WORDS_BYTES_MAX = 200 };

// Ranks are alike if their compute times differ by less than this share of the run.
#define ALIKE_SHARE 0.05
#define OTHER_THREADS_SHARE_MIN 0.02

// Of a sorted array of int, as in "0-3,8" or "0,64,…,4032".
static const char *ranks_in_words(const GArray *numbers, Report *report)
{
    const int *all = (const int *)numbers->data;
    bool is_strided = numbers->len >= STRIDED_RANKS_MIN && all[1] - all[0] > 1;
    for (guint i = 2; is_strided && i < numbers->len; i++)
        is_strided = all[i] - all[i - 1] == all[1] - all[0];
    if (is_strided)
        return report_printf(report, "%d,%d,…,%d", all[0], all[1], all[numbers->len - 1]);
    g_autofree char *text = number_list_to_text(numbers);
    const char *cut = strlen(text) > WORDS_BYTES_MAX ? strchr(text + WORDS_BYTES_MAX, ',') : NULL;
    return cut ? report_printf(report, "%.*s,…", (int)(cut - text), text) : report_intern(report, text);
}

static const char *ending_of(const Rank *rank, Report *report)
{
    if (rank->stage == STAGE_ABORTED)
        return "aborted";
    if (!rank->ended_early)
        return NULL;
    return rank->last_call ? report_printf(report, "in %s", site_words(rank->last_call, report))
                           : "outside MPI";
}

static void add_ranks_table(const World *world, const Args *args)
{
    static const Column columns[] = {
        { "rank", "Rank", UNIT_ID, .key = true },
        { "host", "Host", UNIT_TEXT },
        { "cpus", "CPUs", UNIT_TEXT, .meaning = "Those that it is bound to." },
        { "elapsed_s", "Run", UNIT_SECONDS, METHOD_COUNTED,
          .meaning = "From MPI_Init's return to the call of MPI_Finalize." },
        { "compute_s", "Compute", UNIT_SECONDS, METHOD_COUNTED },
        { "mpi_s", "MPI", UNIT_SECONDS, METHOD_COUNTED, .meaning = "Without MPI_Init and MPI_Finalize." },
        { "openmp_wait_s", "OpenMP wait", UNIT_SECONDS, METHOD_COUNTED,
          .meaning = "The mean of its threads." },
        { "peak_bytes", "Peak memory", UNIT_BYTES, METHOD_COUNTED, .if_room = true },
        { "ended", "Ended early", UNIT_TEXT, .meaning = "Where it was, if it never reached MPI_Finalize." },
        { "cpi", "CPI", UNIT_FACTOR, METHOD_COUNTED, .if_room = true },
        { "critical_s", "On the critical path", UNIT_SECONDS, METHOD_COUNTED, .if_room = true },
        { "other_threads_mpi_s", "MPI in other threads", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "By threads that are neither the main one nor of an OpenMP team." },
        { "cpu_wait_s", "Waited for a CPU", UNIT_SECONDS, METHOD_COUNTED, .detail = true,
          .meaning = "At least; over its threads, during its run." },
        { "pid", "PID", UNIT_ID, .detail = true },
        { "threads", "Threads", UNIT_COUNT, .detail = true, .meaning = "Those of its largest team." },
        { "threads_per_cpu", "Threads a CPU", UNIT_FACTOR, .detail = true,
          .meaning = "On its CPUs, with those of the ranks that share them." },
        { "crowding_gain_s", "Gain by more CPUs", UNIT_SECONDS, METHOD_MODELLED, .detail = true },
        { "threads_per_core", "Threads a core", UNIT_FACTOR, .detail = true },
        { "core_gain_s", "Gain by idle cores", UNIT_SECONDS, METHOD_MODELLED, .detail = true,
          .meaning = "The most that a core for each thread would save, where its host has enough." },
        { "is_busiest", "Busiest", UNIT_FLAG, .detail = true,
          .meaning = "Whether it is longest outside MPI." },
        { "excess_place", "Works longer in", UNIT_TEXT, .detail = true,
          .meaning = "The function in which it is furthest above the mean." },
        { "serial_s", "On one thread", UNIT_SECONDS, METHOD_COUNTED, .detail = true },
        { "serial_gain_s", "Gain by threads", UNIT_SECONDS, METHOD_MODELLED, .detail = true },
        { "serial_place", "Hottest on one thread", UNIT_TEXT, .detail = true },
        { 0 },
    };
    Report *report = world->report;
    Table *table = report_add_table(report, "ranks", "Ranks", VIEW_TABLE, columns);
    const Rank *busiest = world->ranks->pdata[0];
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        busiest = rank_outside_mpi_s(rank) > rank_outside_mpi_s(busiest) ? rank : busiest;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        if (!rank_is_chosen(rank, args))
            continue;
        const char *itself =
            world->has_mpi ? report_printf(report, "rank %u", rank->number) : "the main thread";
        double serial_s = rank->spent_s[SPENT_SERIAL];
        TABLE_ADD_ROW(
            table, cell_count(rank->number), cell_text(rank->host), cell_text(rank->cpus),
            cell_number(rank_run_s(rank)), cell_number(rank_compute_s(rank)),
            cell_if(world->has_mpi, rank_mpi_s(rank)), cell_if(world->has_openmp, rank_openmp_s(rank)),
            cell_if(rank->peak_bytes, (double)rank->peak_bytes), cell_text(ending_of(rank, report)),
            cell_number(rank->cpi), cell_number(rank->critical_s), cell_if(world->has_mpi, rank->other_mpi_s),
            cell_number(rank->cpu_wait_s), cell_count(rank->pid), cell_count(rank->threads),
            cell_number(rank->threads_per_cpu), cell_number(rank->crowded_s),
            cell_number(rank->threads_per_core),
            cell_if(rank->has_spare_cores && rank->threads_per_core > 1,
                    rank_compute_s(rank) * (1 - 1 / rank->threads_per_core)),
            cell_number(rank == busiest), cell_text(rank->excess_place ? rank->excess_place : itself),
            cell_if(world->has_openmp, serial_s),
            cell_if(world->has_openmp, serial_s * (1 - 1.0 / rank->threads)),
            cell_text(rank->serial_place ? rank->serial_place : itself));
        if (rank->other_mpi_s > OTHER_THREADS_SHARE_MIN * rank_run_s(rank))
            report_add_note(report,
                            "Threads other than the main one and OpenMP's spent time in MPI. It is in "
                            "the calls' times, but not in the ranks' times or the efficiencies.");
    }
    table->text_rows = table_row_count(table) > LISTED_RANKS_MAX && !args_given(args, "rank") ? 0 : G_MAXUINT;
}

static int more_compute_first(const void *a, const void *b)
{
    return COMPARE(rank_compute_s(*(Rank *const *)b), rank_compute_s(*(Rank *const *)a));
}

static guint end_of_group(const GPtrArray *sorted, guint first, double width_s)
{
    guint end = first + 1;
    while (end < sorted->len &&
           rank_compute_s(sorted->pdata[first]) - rank_compute_s(sorted->pdata[end]) <= width_s)
        end++;
    return end;
}

static guint count_groups(const GPtrArray *sorted, double width_s)
{
    guint count = 0;
    for (guint first = 0; first < sorted->len; first = end_of_group(sorted, first, width_s))
        count++;
    return count;
}

static void add_group(const World *world, Rank *const *ranks, guint count, Table *table)
{
    g_autoptr(GArray) numbers = g_array_sized_new(false, false, sizeof(int), count);
    g_auto(IntMap) hosts = { 0 };
    double compute_s = 0, mpi_s = 0, openmp_s = 0;
    uint64_t peak_bytes = 0;
    for (guint i = 0; i < count; i++) {
        g_array_append_val(numbers, ranks[i]->number);
        int_map_set(&hosts, ranks[i]->host_index, 1);
        compute_s += rank_compute_s(ranks[i]) / count;
        mpi_s += rank_mpi_s(ranks[i]) / count;
        openmp_s += rank_openmp_s(ranks[i]) / count;
        peak_bytes = MAX(peak_bytes, ranks[i]->peak_bytes);
    }
    g_array_sort(numbers, compare_ints);
    Report *report = world->report;
    TABLE_ADD_ROW(
        table, cell_text(ranks_in_words(numbers, report)), cell_count(count),
        cell_text(hosts.count == 1 ? ranks[0]->host : report_printf(report, "%zu hosts", hosts.count)),
        cell_number(compute_s), cell_if(world->has_mpi, mpi_s), cell_if(world->has_openmp, openmp_s),
        cell_if(peak_bytes, (double)peak_bytes));
}

static void add_groups_table(const World *world)
{
    static const Column columns[] = {
        { "ranks", "Ranks", UNIT_TEXT, .key = true },
        { "count", "Count", UNIT_COUNT },
        { "hosts", "On", UNIT_TEXT },
        { "compute_s", "Compute", UNIT_SECONDS, METHOD_COUNTED },
        { "mpi_s", "MPI", UNIT_SECONDS, METHOD_COUNTED },
        { "openmp_wait_s", "OpenMP wait", UNIT_SECONDS, METHOD_COUNTED },
        { "peak_bytes", "Peak memory", UNIT_BYTES, METHOD_COUNTED, .if_room = true,
          .meaning = "The most of any of them." },
        { 0 },
    };
    Table *table = report_add_table(world->report, "groups", "Groups of like ranks", VIEW_TABLE, columns);
    table->meaning = "Ranks that compute for about as long, with their mean times. --rank lists some singly.";
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, world->ranks, NULL, NULL);
    g_ptr_array_sort(sorted, more_compute_first);
    double width_s = ALIKE_SHARE * world_run_s(world);
    while (count_groups(sorted, width_s) > GROUPS_MAX)
        width_s = 1.5 * width_s + seconds_of(1);
    for (guint first = 0, end; first < sorted->len; first = end) {
        end = end_of_group(sorted, first, width_s);
        add_group(world, (Rank **)sorted->pdata + first, end - first, table);
    }
}

void add_rank_tables(const World *world, const Args *args)
{
    if (world->ranks->len > LISTED_RANKS_MAX)
        add_groups_table(world);
    add_ranks_table(world, args);
}

static const char *ranks_as_subject(const GArray *numbers, Report *report)
{
    return report_printf(report, "%s %s", numbers->len == 1 ? "rank" : "ranks",
                         ranks_in_words(numbers, report));
}

static void add_list_fact(Report *report, Column column, const GArray *numbers)
{
    g_autoptr(GString) list = g_string_new(NULL);
    ARRAY_FOR_EACH(const int, number, numbers)
        g_string_append_printf(list, "%s%d", list->len ? "," : "", *number);
    column.unit = UNIT_ID_LIST;
    column.detail = true;
    report_add_fact(report, FACT_TRUST, column, cell_text(list->str));
}

// A launcher kills all ranks when one fails, so the one to look at is one that aborted, or else the first to
// go.
static void explain_early_end(const World *world, const GArray *numbers)
{
    Report *report = world->report;
    const Rank *first = NULL;
    ARRAY_FOR_EACH(const guint, number, numbers) {
        const Rank *rank = world_rank(world, *number);
        int by_abort = first ? COMPARE(rank->stage == STAGE_ABORTED, first->stage == STAGE_ABORTED) : 1;
        first = by_abort > 0 || (!by_abort && rank->seen_ns < first->seen_ns) ? rank : first;
    }
    if (!first)
        return;
    g_autofree char *time = format_cell(UNIT_SECONDS, cell_duration(first->seen_ns));
    const char *how = first->stage == STAGE_ABORTED
                          ? "called MPI_Abort"
                          : report_printf(report, "ended%s, %s,", numbers->len > 1 ? " first" : "",
                                          ending_of(first, report));
    report_add_finding(
        report,
        (Finding){ "ranks-ended-early", SEVERITY_HIGH, ranks_as_subject(numbers, report),
                   report_printf(report, "%u of %u ranks never reached MPI_Finalize. Rank %u %s after %s.",
                                 numbers->len, world->size, first->number, how, time),
                   "The figures are of the time until then. Look at that rank's output, and at the "
                   "job's limits of time and memory." });
}

void add_absences(const World *world)
{
    Report *report = world->report;
    g_autoptr(GArray) missing = g_array_new(false, false, sizeof(int)),
                      early = g_array_new(false, false, sizeof(int));
    for (guint number = 0; number < world->size; number++) {
        const Rank *rank = world_rank(world, number);
        if (!rank || rank->ended_early)
            g_array_append_val(rank ? early : missing, number);
    }
    add_list_fact(report, (Column){ "missing_ranks", "Missing ranks", .meaning = "Those that left no data." },
                  missing);
    add_list_fact(report,
                  (Column){ "unfinished_ranks", "Unfinished ranks",
                            .meaning = "Those that never reached MPI_Finalize." },
                  early);
    if (missing->len)
        report_add_finding(
            report,
            (Finding){ "missing-ranks", SEVERITY_HIGH, ranks_as_subject(missing, report),
                       report_printf(report,
                                     "%u of %u ranks left no data. All figures are of the others, "
                                     "and waits for the missing ones have no cause.",
                                     missing->len, world->size),
                       "See whether they were killed, or ran without Sonde. Every rank must be started "
                       "through it." });
    explain_early_end(world, early);
}
