// Smoke drifts along a pipe. Each rank has a piece of the pipe, and its threads share the cells.
//
// A rank needs the last cell of the rank before it. With blocking calls, it gets that cell only when the
// other has done its own work, so the ranks take turns. With --overlap they work at once, to the same result.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 100000, STEPS = 20, ROUNDS = 15 };

static int upwind, downwind;

static double drift(double before, double here)
{
    for (int round = 0; round < ROUNDS; round++)
        here += 0.01 * (before - here) / (1 + here * here);
    return here;
}

// Cell 0 is a copy of the last one upwind, which only cell 1 needs.
static void move_inner_cells(const double *old, double *new)
{
#pragma omp parallel for
    for (int cell = 2; cell <= CELLS; cell++)
        new[cell] = drift(old[cell - 1], old[cell]);
}

static void step_blocking(double *old, double *new)
{
    MPI_Recv(&old[0], 1, MPI_DOUBLE, upwind, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    move_inner_cells(old, new);
    MPI_Send(&old[CELLS], 1, MPI_DOUBLE, downwind, 0, MPI_COMM_WORLD);
    new[1] = drift(old[0], old[1]);
}

static void step_overlapped(double *old, double *new)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(&old[0], 1, MPI_DOUBLE, upwind, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&old[CELLS], 1, MPI_DOUBLE, downwind, 0, MPI_COMM_WORLD, &requests[1]);
    move_inner_cells(old, new);
    MPI_Waitall(2, requests, statuses);
    new[1] = drift(old[0], old[1]);
}

int main(int count, char **words)
{
    int rank, size, provided;
    MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    upwind = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    downwind = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    int overlaps = count > 1 && strcmp(words[1], "--overlap") == 0;

    static double cells[2][CELLS + 1];
    for (int cell = 1; cell <= CELLS; cell++)
        cells[0][cell] = (rank + cell) % 7;
    double smoke = 0;
    for (int step = 0; step < STEPS; step++) {
        double *old = cells[step % 2], *new = cells[(step + 1) % 2], own = 0;
        if (overlaps)
            step_overlapped(old, new);
        else
            step_blocking(old, new);
        for (int cell = 1; cell <= CELLS; cell++)
            own += new[cell];
        MPI_Allreduce(&own, &smoke, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%.6f of smoke is in the pipe\n", smoke);
    MPI_Finalize();
    return 0;
}
