// Rank 0 asks one rank of each host for the time. The clock is read between the question and the answer, so
// half of the quickest round trip bounds the error.
#include "inject/mpi/job_steps.h"

#include <stdlib.h>

enum { ROUNDS = 16 };

static ClockComparison ask_time(const Job *job, int rank)
{
    ClockComparison best = { .error_ns = UINT64_MAX };
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t asked_ns = clock_ns(), its_ns = 0;
        job_send(job, rank, NULL, 0);
        job_receive(job, rank, &its_ns, sizeof its_ns);
        uint64_t half_ns = (clock_ns() - asked_ns + 1) / 2;
        if (half_ns < best.error_ns)
            best = (ClockComparison){ its_ns, asked_ns + half_ns + job->table->epoch_ns - its_ns, half_ns };
    }
    return best;
}

static void tell_time(const Job *job)
{
    for (int round = 0; round < ROUNDS; round++) {
        job_receive(job, 0, NULL, 0);
        uint64_t now_ns = clock_ns();
        job_send(job, 0, &now_ns, sizeof now_ns);
    }
}

// For each rank, the first that has its clock. Neighbours mostly share a host.
static void find_spokesmen(const uint64_t *clocks, int *spokesmen)
{
    for (int rank = 1; rank < abi.ranks; rank++) {
        int first = spokesmen[rank - 1];
        if (clocks[first] != clocks[rank])
            for (first = 0; clocks[first] != clocks[rank];)
                first++;
        spokesmen[rank] = first;
    }
}

void job_compare_clocks(const Job *job)
{
    JobTable *table = job->table;
    size_t count = abi.rank == 0 ? (size_t)abi.ranks : 1;
    uint64_t *clocks = calloc(count, sizeof *clocks);
    int *spokesmen = calloc(count, sizeof *spokesmen), spokesman = 0;
    ClockComparison *comparisons = calloc(count, sizeof *comparisons);

    MPI(Gather, &table->clock, sizeof *clocks, abi.byte, clocks, sizeof *clocks, abi.byte, 0,
        job->communicator);
    if (abi.rank == 0)
        find_spokesmen(clocks, spokesmen);
    job_scatter(job, spokesmen, &spokesman, sizeof spokesman);
    if (abi.rank != 0 && spokesman == abi.rank)
        tell_time(job);
    comparisons[0] = (ClockComparison){ clock_ns(), (uint64_t)table->epoch_ns, 0 };
    for (int rank = 1; rank < (int)count; rank++)
        comparisons[rank] = spokesmen[rank] == rank ? ask_time(job, rank) : comparisons[spokesmen[rank]];
    job_scatter(job, comparisons, &table->comparisons[table->comparison_count > 0], sizeof *comparisons);
    table->comparison_count++;

    free(comparisons);
    free(spokesmen);
    free(clocks);
}
