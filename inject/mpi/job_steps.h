// The steps that job.c takes. They use a communicator of their own, so the program sees none of their
// messages.
#pragma once

#include "inject/mpi/abi.h"
#include "inject/mpi/job.h"

typedef struct {
    JobTable *table;
    long communicator; // 0 on one host, or if a rank runs without Sonde
} Job;

// Whether every rank runs under Sonde. All that do get the same answer, and the others are asked nothing.
bool job_call_roll(const JobTable *table);

void job_compare_clocks(const Job *job);

// Finds the ranks whose folders rank 0 does not see.
void job_plan_carrying(const Job *job);
void job_carry(const Job *job);

static inline void job_send(const Job *job, int rank, const void *bytes, size_t size)
{
    MPI(Send, bytes, size, abi.byte, rank, 0, job->communicator);
}

// Returns the size of what came.
static inline size_t job_receive(const Job *job, int rank, void *bytes, size_t size)
{
    Status status = { 0 };
    MPI(Recv, bytes, size, abi.byte, rank, 0, job->communicator, &status);
    return abi_arrival((long)&status, 0).bytes;
}

// Rank 0 has `size` bytes for each rank.
static inline void job_scatter(const Job *job, const void *all, void *own, size_t size)
{
    MPI(Scatter, all, size, abi.byte, own, size, abi.byte, 0, job->communicator);
}
