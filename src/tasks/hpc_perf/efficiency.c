// Where the ranks' time went, and the efficiencies of the POP model, whose product is the parallel one.
#include "report/format.h"
#include "tasks/hpc_perf/tables.h"

// Means over the ranks, unless they say otherwise.
typedef struct {
    double run_s; // the longest
    double compute_s, mpi_s, openmp_s, barrier_s, parallel_s, life_s;
    double outside_mpi_s, most_outside_mpi_s;
    double thread_work_s, thread_time_s; // summed over all threads: work, and all but MPI
    guint threads;                       // the most of a rank
} Totals;

static Totals totals_of(const World *world)
{
    Totals totals = { world_run_s(world) };
    POINTERS_FOR_EACH(const Rank, rank, world->ranks) {
        double outside_mpi_s = rank_outside_mpi_s(rank);
        totals.compute_s += world_mean(world, rank_compute_s(rank));
        totals.mpi_s += world_mean(world, rank_mpi_s(rank));
        totals.openmp_s += world_mean(world, rank_openmp_s(rank));
        totals.barrier_s += world_mean(world, rank->spent_s[SPENT_BARRIERS]);
        totals.parallel_s += world_mean(world, world->has_openmp ? rank->regions_s : rank_run_s(rank));
        totals.life_s += world_mean(world, seconds_of(rank->seen_ns - rank->began_ns));
        totals.outside_mpi_s += world_mean(world, outside_mpi_s);
        totals.most_outside_mpi_s = fmax(totals.most_outside_mpi_s, outside_mpi_s);
        double work_s = rank->spent_s[SPENT_SERIAL] + rank->team_work_s;
        totals.thread_work_s += work_s;
        // Nested teams have more threads than any one of them.
        totals.thread_time_s += fmax(rank->threads * outside_mpi_s, work_s);
        totals.threads = MAX(totals.threads, rank->threads);
    }
    return totals;
}

static void add_figure(const World *world, Column column, double value)
{
    column.method = METHOD_COUNTED;
    report_add_fact(world->report, FACT_HEADLINE, column, cell_number(value));
}

static void add_context(const World *world, const Totals *totals)
{
    static const char *const levels[] = { "summary", "detail", "graphic" };
    g_auto(IntMap) hosts = { 0 };
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        int_map_set(&hosts, rank->host_index, 1);
    Report *report = world->report;
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "rank_count", "Ranks", UNIT_COUNT, .detail = !world->has_mpi },
                    cell_count(world->size));
    report_add_fact(report, FACT_CONTEXT,
                    (Column){ "hosts", "Hosts", UNIT_COUNT, .detail = hosts.count == 1 },
                    cell_count(hosts.count));
    report_add_fact(
        report, FACT_CONTEXT,
        (Column){ "thread_count", "OpenMP threads", UNIT_COUNT, .meaning = "Those of the largest team." },
        cell_if(world->has_openmp, totals->threads));
    report_add_fact(report, FACT_CONTEXT, (Column){ "mpi_library", "MPI", UNIT_TEXT },
                    cell_text(world->library));
    report_add_fact(report, FACT_CONTEXT, (Column){ "level", "Level", UNIT_TEXT, .detail = true },
                    cell_text(levels[world->level]));
    report_add_fact(report, FACT_CONTEXT, (Column){ "has_places", "Source lines", UNIT_FLAG, .detail = true },
                    cell_number(world->level >= HPC_DETAIL));
    report_add_fact(report, FACT_CONTEXT, (Column){ "has_trace", "Every call", UNIT_FLAG, .detail = true },
                    cell_number(world->level == HPC_GRAPHIC));
}

static void add_times(const World *world, const Totals *totals)
{
    double if_mpi = world->has_mpi ? 1 : NAN, if_openmp = world->has_openmp ? 1 : NAN;
    add_figure(world,
               (Column){ "run_s", "Run", UNIT_SECONDS, .detail = !world->has_mpi,
                         .meaning = "The longest time of a rank from MPI_Init's return to MPI_Finalize." },
               totals->run_s);
    add_figure(world,
               (Column){ "serial_s", "Serial", UNIT_SECONDS,
                         .meaning = world->has_openmp ? "A rank's mean time outside parallel regions."
                                                      : "A rank's mean time before and after its run." },
               fmax(totals->life_s - totals->parallel_s, 0));
    add_figure(world,
               (Column){ "parallel_s", "Parallel", UNIT_SECONDS,
                         .meaning = world->has_openmp ? "A rank's mean time in parallel regions."
                                                      : "A rank's mean run." },
               totals->parallel_s);
    add_figure(world, (Column){ "compute_s", "Compute", UNIT_SECONDS, .detail = true }, totals->compute_s);
    add_figure(world, (Column){ "mpi_s", "MPI", UNIT_SECONDS, .detail = true }, if_mpi * totals->mpi_s);
    add_figure(world, (Column){ "mpi_share", "In MPI", UNIT_RATIO, .detail = true },
               if_mpi * totals->mpi_s / (totals->mpi_s + totals->outside_mpi_s));
    add_figure(world, (Column){ "openmp_wait_s", "OpenMP waiting", UNIT_SECONDS, .detail = true },
               if_openmp * totals->openmp_s);
    add_figure(world, (Column){ "barrier_wait_s", "At OpenMP's barriers", UNIT_SECONDS, .detail = true },
               if_openmp * totals->barrier_s);
    add_figure(world,
               (Column){ "imbalance_s", "Imbalance", UNIT_SECONDS, .detail = true,
                         .meaning = "The busiest rank's time outside MPI, less the mean." },
               if_mpi * (totals->most_outside_mpi_s - totals->outside_mpi_s));
}

static void add_summary(const World *world, double balance, double communication, double openmp, double whole)
{
    const struct {
        double efficiency;
        const char *words;
    } losses[] = { { balance, "uneven ranks" },
                   { communication, "communication" },
                   { openmp, "idle threads" } };
    size_t worst = world->has_mpi ? 0 : 2;
    for (size_t i = 0; i < G_N_ELEMENTS(losses); i++)
        worst = losses[i].efficiency < losses[worst].efficiency ? i : worst;
    if (isnan(whole))
        return;
    g_autofree char *share = format_cell(UNIT_RATIO, cell_number(whole)),
                    *run = format_cell(UNIT_SECONDS, cell_number(world_run_s(world)));
    Report *report = world->report;
    report->summary = report_printf(
        report, "In a run of %s, the %s computed for %s of the time.%s", run,
        world->has_openmp ? "threads" : "ranks", share,
        whole < 0.9 ? report_printf(report, " The largest loss is to %s.", losses[worst].words) : "");
}

void add_efficiency_facts(const World *world)
{
    Totals totals = totals_of(world);
    add_context(world, &totals);
    add_times(world, &totals);
    // Programs that use no MPI do not wait for one another.
    double balance = world->has_mpi ? totals.outside_mpi_s / totals.most_outside_mpi_s : 1;
    double communication = world->has_mpi ? totals.most_outside_mpi_s / totals.run_s : 1;
    double openmp = totals.thread_work_s / totals.thread_time_s, whole = balance * communication * openmp;
    add_figure(world,
               (Column){ "parallel_efficiency", "Parallel efficiency", UNIT_RATIO,
                         .meaning = "The share of the run in which the mean thread computed: the product of "
                                    "the other efficiencies." },
               whole);
    add_figure(world,
               (Column){ "load_balance", "Load balance", UNIT_RATIO,
                         .meaning = "The ranks' mean time outside MPI, over the busiest one's." },
               world->has_mpi ? balance : NAN);
    add_figure(world,
               (Column){ "communication_efficiency", "Communication efficiency", UNIT_RATIO,
                         .meaning = "The busiest rank's time outside MPI, over the run." },
               world->has_mpi ? communication : NAN);
    add_figure(world,
               (Column){ "openmp_efficiency", "OpenMP efficiency", UNIT_RATIO, .detail = !world->has_mpi,
                         .meaning = "The share of the time outside MPI in which the mean thread computed." },
               world->has_openmp ? openmp : NAN);
    add_summary(world, balance, communication, openmp, whole);
}

void add_time_table(const World *world)
{
    static const struct {
        const char *name;
        int depth;
        Spent first, last;
    } rows[] = {
        { "Compute", 0, SPENT_SERIAL, SPENT_PARALLEL },
        { "In parallel regions", 1, SPENT_PARALLEL, SPENT_PARALLEL },
        { "On one thread", 1, SPENT_SERIAL, SPENT_SERIAL },
        { "MPI", 0, SPENT_POINT_TO_POINT, SPENT_SETUP },
        { "Point to point", 1, SPENT_POINT_TO_POINT, SPENT_POINT_TO_POINT },
        { "Collective", 1, SPENT_COLLECTIVE, SPENT_COLLECTIVE },
        { "Synchronisation", 1, SPENT_SYNCHRONISATION, SPENT_SYNCHRONISATION },
        { "One-sided", 1, SPENT_ONE_SIDED, SPENT_ONE_SIDED },
        { "I/O", 1, SPENT_FILES, SPENT_FILES },
        { "Setup", 1, SPENT_SETUP, SPENT_SETUP },
        { "OpenMP waiting", 0, SPENT_BARRIERS, SPENT_FORKS },
        { "Barriers", 1, SPENT_BARRIERS, SPENT_BARRIERS },
        { "Locks", 1, SPENT_LOCKS, SPENT_LOCKS },
        { "Starting teams", 1, SPENT_FORKS, SPENT_FORKS },
    };
    static const Column columns[] = {
        { "part", "Time in", UNIT_TEXT, .key = true },
        { "depth", "Depth", UNIT_ID, .detail = true },
        SPREAD_COLUMNS(METHOD_COUNTED),
        { "share", "Share", UNIT_RATIO, METHOD_COUNTED, .meaning = "Of all ranks' runs." },
        { 0 },
    };
    Table *table = report_add_table(world->report, "time", "Where a rank's time goes", VIEW_TREE, columns);
    table->meaning = "In a parallel region, the mean of the team's threads counts.";
    double all_s = 0;
    POINTERS_FOR_EACH(const Rank, rank, world->ranks)
        all_s += rank_spent_s(rank, 0, SPENT_FORKS);
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        Spread spread = { 0 };
        POINTERS_FOR_EACH(const Rank, rank, world->ranks)
            spread_add(&spread, rank->number, rank_spent_s(rank, rows[i].first, rows[i].last));
        bool divides_compute = rows[i].depth && rows[i].last <= SPENT_PARALLEL;
        if (spread.sum > 0 && (world->has_openmp || !divides_compute))
            TABLE_ADD_ROW(table, cell_text(rows[i].name), cell_number(rows[i].depth),
                          SPREAD_CELLS(world, spread), cell_number(spread.sum / all_s));
    }
}
